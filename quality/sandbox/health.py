from quad.doctor import Finding, Health, add_check
from quality.sandbox.bubblewrap import REMEDY, SandboxUnavailable, find_bubblewrap
from quality.sandbox.rooms import is_sandboxed


def check_sandbox() -> Finding:
    if not is_sandboxed():
        text = "Turned off, so repositories' tests can read QUAD's key and reach the network"
        return Finding(Health.WARNING, text, "Remove QUAD_SANDBOX=none unless you trust every repository and model.")
    try:
        bubblewrap = find_bubblewrap()
    except SandboxUnavailable as unavailable:
        return Finding(Health.WARNING, f"No tests will run here, because {unavailable.cause}", REMEDY)
    slower = "" if bubblewrap.has_overlays else ", without overlays, so each run copies its dependencies"
    return Finding(Health.OK, f"{bubblewrap.program} works{slower}")


add_check("Sandbox", check_sandbox)

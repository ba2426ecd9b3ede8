from quad.core.health import Finding, Health, add_check
from quality.sandbox.bubblewrap import SandboxUnavailable, find_bubblewrap
from quality.sandbox.toolchains import is_sandboxed

_APPARMOR = """\
AppArmor keeps user namespaces from programs with no profile, as on Ubuntu 24.04. Give bubblewrap one:

sudo tee /etc/apparmor.d/quad-bwrap <<'END'
abi <abi/4.0>,
include <tunables/global>
profile quad-bwrap "{program}" flags=(unconfined) {{
  userns,
}}
END
sudo apparmor_parser --replace /etc/apparmor.d/quad-bwrap
"""


def check_sandbox() -> Finding:
    if not is_sandboxed():
        text = "Turned off, so repositories' tests can read QUAD's key and reach the network"
        return Finding(Health.WARNING, text, "Remove QUAD_SANDBOX=none unless you trust every repository and model.")
    try:
        bubblewrap = find_bubblewrap()
    except SandboxUnavailable as unavailable:
        program = unavailable.needs_profile
        remedy = _APPARMOR.format(program=program) if program else unavailable.remedy
        return Finding(Health.WARNING, f"No tests will run here, because {unavailable.cause}", remedy)
    slower = "" if bubblewrap.has_overlays else ", without overlays, so each run copies its dependencies"
    return Finding(Health.OK, f"{bubblewrap.program} works{slower}")


add_check("Sandbox", check_sandbox)

import io
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandParser
from django.utils import timezone

from quad.core.errors import InvalidInput, QuadError
from quad.core.text import counted
from quality.ai_folder import onboarding
from quality.ai_folder.analysis import refreshed
from quality.ai_folder.bridges import TOOLS, USUAL_TOOL, Tool, tool_called, tools_in
from quality.ai_folder.checks import check, unwritten_files
from quality.ai_folder.contract_sync import NamedRepository, compare_contracts
from quality.ai_folder.findings import BrokenFile, Finding
from quality.ai_folder.hook import install_hook
from quality.ai_folder.layout import LOCAL
from quality.ai_folder.local import Local, path_from, read_local, read_manifest
from quality.ai_folder.neighbours import neighbours_of
from quality.ai_folder.scaffolding import scaffold
from quality.ai_folder.sources import Folder

ACTIONS = {
    "onboard": "set yourself up in a repository, or in each one in a folder",
    "scaffold": "write what .ai/ lacks, and bridge files for other tools",
    "refresh": "regenerate analysis.md",
    "sync": "compare contracts with the peers'; exits 1 on a finding",
    "check": "look for what is missing, stale or broken; exits 1 on a finding",
}


class Command(BaseCommand):
    help = "Manage a folder's .ai/ memory. It needs no database and no server."
    requires_system_checks = ()

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "action", choices=ACTIONS, help=". ".join(f"{name}: {does}" for name, does in ACTIONS.items())
        )
        parser.add_argument("folder", nargs="?", type=Path, default=Path(), help="The present folder by default.")
        parser.add_argument("-y", "--yes", action="store_true", help="Ask nothing.")
        parser.add_argument("--tool", action="append", choices=[*TOOLS, "all"], help="Write this tool's bridge file.")
        parser.add_argument("--hook", action="store_true", help="Install the pre-commit hook that logs each commit.")
        parser.add_argument("--hub", type=Path, help="For onboard: where the manifest goes. The folder by default.")
        parser.add_argument("--developer", default="", help="Your name. git's user.name by default.")

    def create_parser(self, prog_name: str, subcommand: str, **kwargs: Any) -> CommandParser:
        """So that a flag may come between the action and the folder."""
        parser = super().create_parser(prog_name, subcommand, **kwargs)
        parser.parse_args = parser.parse_intermixed_args  # type: ignore[method-assign]
        return parser

    def handle(self, *, action: str, folder: Path, tool: list[str] | None, **options: Any) -> None:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="replace")  # A CI runner's locale may be plain ASCII.
        self.options = options
        self.tools = [each for name, each in TOOLS.items() if {name, "all"} & set(tool or ())]
        if action not in ("onboard", "scaffold") and (tool or options["hook"]):
            raise InvalidInput("--tool and --hook go with scaffold or onboard.")
        try:
            findings = getattr(self, f"_{action}")(Folder(folder))
        except OSError as error:
            raise QuadError(f"{error.filename or folder} cannot be read or written: {error.strerror}.") from None
        if findings:
            self._say(f"{counted(len(findings), 'finding')}.")
            sys.exit(1)

    def _say(self, progress: str) -> None:
        self.stderr.write(progress, style_func=str)

    def _write(self, folder: Folder, files: Mapping[str, bytes]) -> None:
        verbs = {path: "Updated" if path in folder else "Wrote" for path in sorted(files)}
        folder.write(files)
        for path, verb in verbs.items():
            self._say(f"{verb} {path}")

    def _show(self, findings: Sequence[Finding]) -> Sequence[Finding]:
        for finding in findings:
            self.stdout.write(str(finding))
        return findings

    def _ask(self, question: str, usual: str) -> str:
        if self.options["yes"]:
            return usual
        self.stderr.write(f"{question} [{usual}] ", style_func=str, ending="")
        self.stderr.flush()
        if not (answer := sys.stdin.readline()):
            raise InvalidInput("There was no answer, so nothing was written. Pass --yes to take the defaults.")
        return answer.strip() or usual

    def _confirm(self, question: str, *, usually: bool) -> bool:
        while (answer := self._ask(question, "yes" if usually else "no").lower()) not in ("y", "yes", "n", "no"):
            self._say("Answer yes or no.")
        return answer.startswith("y")

    def _choose_tool(self, detected: Tool) -> Tool:
        while not (tool := tool_called(self._ask(f"Which tool do you use ({', '.join(TOOLS)})?", detected.name))):
            self._say("Name one of those. For any other tool, answer agents.")
        return tool

    def _scaffold(self, folder: Folder, *, own_tool: Tool | None = None, developer: str = "") -> None:
        try:
            local = read_local(folder)
        except BrokenFile as broken:
            self._say(f"Did not use {broken}")
            local = Local()
        own_tool = own_tool or tool_called(local.ide)
        tools = dict.fromkeys(filter(None, (*tools_in(folder), *self.tools, own_tool))) or [USUAL_TOOL]
        developer = developer or self.options["developer"] or local.developer or onboarding.developer_in(folder)
        planned = scaffold(folder, today=timezone.now().astimezone().date(), tools=list(tools), developer=developer)
        self._write(folder, planned.files)
        for reason in planned.skipped:
            self._say(reason)
        if not planned.files:
            self._say(f"{folder.name} has all its files. Nothing was changed.")
        if self.options["hook"]:
            self._say("Installed the pre-commit hook." if install_hook(folder) else "The pre-commit hook is in place.")

    def _refresh(self, folder: Folder) -> None:
        files = refreshed(folder)
        self._write(folder, files)
        if not files:
            self._say("analysis.md is up to date.")

    def _check(self, folder: Folder) -> Sequence[Finding]:
        findings = self._show(check(folder))
        if unwritten := unwritten_files(folder):
            self._say(f"Still to be written: {', '.join(unwritten)}.")
        if not findings:
            self._say(f"The .ai/ folder of {folder.name} is in order.")
        return findings

    def _sync(self, folder: Folder) -> Sequence[Finding]:
        how_to_add = f"Clone it beside this folder, or give its path under `peers` in {LOCAL}."
        comparison = compare_contracts(
            NamedRepository(folder.name, folder), neighbours_of(folder), how_to_add=how_to_add
        )
        if comparison.compared:
            self._say(f"Compared with {', '.join(comparison.compared)}.")
        if not comparison.findings:
            self._say("The contracts agree." if comparison.compared else "workspace.yaml lists no peers.")
        return self._show(comparison.findings)

    def _onboard(self, folder: Folder) -> Sequence[Finding]:
        """Every question comes before the first file is written."""
        found = onboarding.repositories_in(folder)
        hub_path = self.options["hub"] or path_from(folder.path, read_local(folder).hub_path)
        read_manifest(hub_path)  # A broken one stops this before it has begun.
        known_as = read_local(found[0]).developer or onboarding.developer_in(found[0])
        developer = self.options["developer"] or self._ask("Your name?", known_as)
        tool = self.tools[0] if self.tools else self._choose_tool(onboarding.developers_tool(found))
        chosen = [each for each in found if self._confirm(f"Set up {each.path}?", usually=True)]
        if not chosen:
            self._say("No repository was chosen, so nothing was written.")
            return []
        if not self.options["hook"] and all(each.type_of(".git") for each in chosen):
            self.options["hook"] = self._confirm("Log each commit with a pre-commit hook?", usually=False)
        hub_path.mkdir(parents=True, exist_ok=True)
        hub = Folder(hub_path)
        for each in chosen:
            self._say(f"Setting up {each.path} for {tool.title}")
            self._scaffold(each, own_tool=tool, developer=developer)
            self._write(each, onboarding.local_file(each, chosen, hub=hub, developer=developer, tool=tool))
        self._write(hub, onboarding.hub_files(hub, chosen))
        return [finding for each in chosen for finding in self._check(each)]

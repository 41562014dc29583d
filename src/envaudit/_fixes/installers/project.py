"""uv, Poetry and PDM in a project. They change the project and its lock, so that the next sync keeps the change."""

from collections.abc import Iterable

from envaudit._diagnosis.context import AuditContext
from envaudit._diagnosis.evidence.requirements import applies
from envaudit._fixes.actions import Install, Reinstall, Remove
from envaudit._fixes.installers.base import Installer, split_requirement
from envaudit._fixes.installers.pip import Pip
from envaudit._fixes.projects import Dependency, Project
from envaudit._fixes.shell import Command, as_operand
from envaudit._model.package import Package, Requirement

FOLDER_FLAGS = {"uv": "--project", "poetry": "--directory", "pdm": "--project", "pixi": "--manifest-path"}
LOCK_ONLY_FLAGS = {"uv": "--no-sync", "poetry": "--lock"}


class ProjectTool(Installer):
    def __init__(self, context: AuditContext, project: Project, package: Package | None) -> None:
        super().__init__(context, project.tool)
        self._project = project
        self._pip = Pip(context, package)

    @property
    def start_of_install(self) -> Command:
        return self._start("add")

    def install(self, action: Install) -> list[Command]:
        lists: dict[Command, list[str]] = {}
        for key, specifier in map(split_requirement, action.requirements):
            for mention in self._mentions_to_change(key):
                marker = f"; {mention.marker}" if mention.marker else ""
                lists.setdefault(self._list_flags(mention), []).append(key + mention.extras + specifier + marker)
        commands = [(*self.start_of_install, *flags, *requirements) for flags, requirements in lists.items()]
        # Until the last list is changed, the lists may contradict each other, and uv must not try to lock them.
        return [*map(_without_locking, commands[:-1]), *commands[-1:]] if self.tool == "uv" else commands

    def reinstall(self, action: Reinstall) -> list[Command]:
        """The same release goes back, so the lock stays true."""
        return self._pip.reinstall(action)

    def remove(self, action: Remove) -> list[Command]:
        keys = [package.key for package in action.packages]
        if not any(map(self._project.locks, keys)):
            return self._pip.remove(action)
        if not all(key in self._project.dependencies for key in keys):
            return []  # another package brings it, and the next sync would bring it back
        start = self._start("remove")
        return [(*start, *flags, *names) for flags, names in self._by_list(keys).items()]

    def _start(self, verb: str) -> Command:
        return project_command(self.context, self._project, verb)

    def _mentions_to_change(self, key: str) -> list[Dependency]:
        """Those that hold on the target: the first and, for uv, each other one that limits the version."""
        mentions = [
            one for one in self._project.mentions(key) if applies(self.context, Requirement(key, "", one.marker))
        ]
        limiting = [mention for mention in mentions[1:] if mention.specifier and self.tool == "uv"]
        return [*mentions[:1], *limiting] or [Dependency()]

    def _declared(self, key: str) -> Dependency:
        return self._project.dependencies.get(key, Dependency())

    def _by_list(self, keys: Iterable[str]) -> dict[Command, list[str]]:
        """The packages under the flags that choose their list, so that a tool for development stays one."""
        lists: dict[Command, list[str]] = {}
        for key in keys:
            lists.setdefault(self._list_flags(self._declared(key)), []).append(key)
        return lists

    def _list_flags(self, dependency: Dependency) -> Command:
        if dependency.group:
            return (*(["--dev"] if self.tool == "pdm" else []), f"--group={dependency.group}")
        if dependency.optional:
            return (f"{'--group' if self.tool == 'pdm' else '--optional'}={dependency.optional}",)
        return ()


class LockingTool(ProjectTool):
    """For a lock that is the target itself. Its commands install nothing."""

    def reinstall(self, action: Reinstall) -> list[Command]:
        return []

    def _start(self, verb: str) -> Command:
        assert self.environment.declaration is not None
        folder = self.environment.declaration.folder
        place = () if folder == "." else (FOLDER_FLAGS[self.tool], as_operand(folder))
        return self.tool, verb, *place, LOCK_ONLY_FLAGS[self.tool]


def _without_locking(command: Command) -> Command:
    return *command[:2], "--frozen", *(word for word in command[2:] if word != LOCK_ONLY_FLAGS["uv"])


def project_command(context: AuditContext, project: Project, verb: str) -> Command:
    if project.folder == context.system.working_folder and context.system.is_host:
        return project.tool, verb
    return project.tool, verb, FOLDER_FLAGS[project.tool], context.system.tree.spell(project.folder)

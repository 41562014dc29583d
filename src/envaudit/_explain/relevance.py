"""Decides which findings explain an error."""

from collections.abc import Sequence

from envaudit._diagnosis.causes.files.clobbered_file import ClobberedFile
from envaudit._diagnosis.causes.files.missing_file import MissingFile
from envaudit._diagnosis.causes.libraries.missing_library import MissingLibrary
from envaudit._diagnosis.causes.symbols.version_skew import FAMILY_PREFIX, VersionSkew
from envaudit._diagnosis.messages import GPU_LIBRARY
from envaudit._diagnosis.traits import Effect
from envaudit._explain.bindings import unopened_libraries
from envaudit._explain.catalogue import causes_of, effect_of, explaining_rules
from envaudit._explain.crashes import explaining_by_stack, is_placed_by_its_stack
from envaudit._explain.java import java_fit
from envaudit._explain.places import is_copy_of
from envaudit._explain.suspects import Suspect, Tie
from envaudit._explain.symptoms import Clues, Symptom
from envaudit._knowledge.cuda import cuda_library
from envaudit._model.java import JavaMethod
from envaudit._model.names import bare_name, base_name, stem
from envaudit._model.report import SEVERITIES, Finding
from envaudit._python_source.syntax import with_parents
from envaudit._symbols.jni_names import short_name
from envaudit._symbols.mangling import demangle
from envaudit._symbols.query import Query

KINDS_THAT_NAME_THE_FAULT = ("symbol", "link-symbol", "library")
# Only a finding about the very name explains these. A package may have other faults that have nothing to do with it.
KINDS_THAT_NEED_THE_NAME = ("module", "c-api", "module-init", "qt-plugin", "opened-library")
BY_NAME, BY_FILE, BY_DIRECTORY, BY_MENTION = 8, 4, 2, 1
SHORTEST_CUT_NAME = 24
SHORTEST_FAMILY_NAME = 4


def explaining(symptom: Symptom, clues: Clues, suspects: Sequence[Suspect]) -> list[Suspect]:
    return _fitting_best(symptom, clues, suspects) or unopened_libraries(symptom, clues, suspects)


def _fitting_best(symptom: Symptom, clues: Clues, suspects: Sequence[Suspect]) -> list[Suspect]:
    """Among the findings that fit equally well, only the most severe."""
    if is_placed_by_its_stack(symptom) and all(suspect.loading for suspect in suspects):
        return explaining_by_stack(symptom, suspects)
    readings = [symptom, *(variant for variant in clues.variants if _is_variant(variant, symptom))]
    ranks = [
        (max(_fit(reading, clues, suspect) for reading in readings), -SEVERITIES.index(suspect.finding.severity))
        for suspect in suspects
    ]
    best = max(ranks, default=(0, 0))
    fitting = [suspect for suspect, rank in zip(suspects, ranks, strict=True) if rank == best and best[0]]
    behind = [one for one in suspects if one not in fitting and any(_lies_behind(one, other) for other in fitting)]
    return behind + fitting


def _lies_behind(suspect: Suspect, named: Suspect) -> bool:
    """The library that lacks a symbol may be one that another package has written over."""
    if isinstance(suspect.cause, ClobberedFile) and named.cause and named.cause.effect is Effect.SYMBOL_NOT_FOUND:
        return suspect.tie is Tie.FILE or not set(suspect.cause.impact.files).isdisjoint(named.cause.related)
    return _is_skew_behind(suspect, named)


def _is_skew_behind(suspect: Suspect, named: Suspect) -> bool:
    """A file that was built for another version of a framework may ask for a library that only that version has."""
    skew, lack = suspect.cause, named.cause
    if not isinstance(skew, VersionSkew) or lack is None or lack.id != "missing-library":
        return False
    is_same_file = not set(skew.impact.files).isdisjoint(lack.impact.files)
    family = stem(skew.linked_name)[:FAMILY_PREFIX]
    return is_same_file and any(stem(name)[:FAMILY_PREFIX] == family for name in lack.missing)


def _is_variant(variant: Symptom, symptom: Symptom) -> bool:
    """Whether it is the same error in the other reading of the text, where its name may be cut short or run on."""
    one, other = variant.name or "", symptom.name or ""
    return variant.kind is symptom.kind and (one in other or other in one)


def _fit(symptom: Symptom, clues: Clues, suspect: Suspect) -> int:
    """A score for how well the finding explains the error. Zero means that it does not."""
    kind, frames, finding = symptom.kind, clues.frames, suspect.finding
    if (in_java := java_fit(symptom, clues.java_classes, finding)) is not None:
        return in_java
    if kind is GPU_LIBRARY:
        return BY_NAME * (finding.rule in explaining_rules() and any(map(cuda_library, finding.missing)))
    if _is_beside_the_point(suspect):
        return 0
    is_named = finding.rule in explaining_rules() and _names_the_fault(symptom, finding)
    is_named |= isinstance(suspect.cause, MissingLibrary) and symptom.name in suspect.cause.also_tried
    if not is_named and not _may_explain_unnamed(symptom, suspect):
        return 0
    paths = [*finding.files, *finding.chain]
    files = {_file_key(path) for path in symptom.files} | ({symptom.name} if kind.id == "dependency" else set())
    is_in_its_files = suspect.tie is Tie.FILE or any(_is_among(path, files) for path in paths)
    is_mentioned = any(_is_among(path, files) for path in finding.related)
    if not is_in_its_files and _is_not_loaded(suspect, is_named or is_mentioned):
        return 0
    directories = {part.lower() for path in paths for part in path.split("/")[:-1]} | {_module(path) for path in paths}
    is_in_its_package = suspect.tie >= Tie.PACKAGE or any(_module(frame) in directories for frame in frames)
    fit = BY_NAME * is_named + BY_FILE * is_in_its_files + BY_DIRECTORY * is_in_its_package + BY_MENTION * is_mentioned
    # Some messages name nothing at all, and some have only one possible cause.
    is_only_lead = not (symptom.name or symptom.files or frames) or len(causes_of(kind)) <= 2
    return fit or int(is_only_lead and not (symptom.files and kind.unknown) and finding.severity != "note")


def _may_explain_unnamed(symptom: Symptom, suspect: Suspect) -> bool:
    """For a finding that is not about the name in the error, if that has one."""
    kind, cause, effect = symptom.kind, suspect.cause, effect_of(suspect.finding.rule)
    if suspect.finding.rule not in causes_of(kind) or not suspect.can_lead_to(kind):
        return False
    if kind.id in ("module", "opened-library") and isinstance(cause, MissingFile) and suspect.tie >= Tie.PACKAGE:
        return True  # whatever else the package has lost went the same way
    if kind.id in KINDS_THAT_NEED_THE_NAME and symptom.name:
        # Two builds that meet have no name that is missing, and are known by the files that were being loaded.
        is_close = suspect.tie is Tie.FILE or (suspect.tie is Tie.PACKAGE and suspect.is_required)
        return cause is not None and kind in cause.can_explain and not effect.always_fails and is_close
    return not (kind.id in KINDS_THAT_NAME_THE_FAULT and effect.names_what_is_missing)


def _is_beside_the_point(suspect: Suspect) -> bool:
    """The error shows which package sought the library, and the finding is about another's files that nothing loads."""
    askers = suspect.loading.owners_of_named_places if suspect.loading else []
    impact = suspect.cause.impact if suspect.cause else None
    return bool(askers) and impact is not None and impact.role == "unreached" and impact.package not in askers


def _is_not_loaded(suspect: Suspect, is_named: bool) -> bool:
    """Whether the program has no use for the finding's files, which the error does not name either."""
    if suspect.tie is Tie.NONE:
        return True
    if is_named or suspect.is_required or suspect.loading is None:
        return False
    is_about_other_files = suspect.loading.files and effect_of(suspect.finding.rule).always_fails
    return suspect.finding.severity == "note" or bool(is_about_other_files)


def _names_the_fault(symptom: Symptom, finding: Finding) -> bool:
    name, kind = symptom.name, symptom.kind.id
    if not name:
        return False
    if kind in ("symbol", "link-symbol"):
        query = Query(name)
        is_cut = name.startswith(("_Z", "__Z", "?")) and demangle(name) == name and len(name) >= SHORTEST_CUT_NAME
        return name in finding.missing or any(
            (is_cut and missing.startswith(name)) or (query.core in missing.lower() and query.matches(missing, "_"))
            for missing in finding.missing
        )
    if kind == "module":
        if name in finding.missing:
            return True
        # An extension module may have submodules of its own.
        places = [
            f"/{module.lower().replace('.', '/')}." for module in with_parents(name) if "." in module or module == name
        ]
        return any(place in f"/{path}".lower() for path in finding.files for place in places)
    if kind == "java-method":
        owner, _, method = name.rpartition(".")
        function = short_name(JavaMethod(owner.replace(".", "/"), method, descriptor=""))
        return any(missing.lstrip("_").partition("__")[0] == function or name in missing for missing in finding.missing)
    if kind == "qt-plugin":
        return any(stem(path).removeprefix("lib") == f"q{name}" for path in [*finding.files, *finding.chain])
    if kind == "opened-library":
        # Packages name a library loosely: `gobject-2.0-0`, `PortAudio` and `libmagic` each stand for several files.
        libraries = map(bare_name, [*finding.missing, *finding.files, *finding.chain])
        return bare_name(name) in libraries or any(_is_flavour_of(name, missing) for missing in finding.missing)
    if kind in ("library", "dependency"):
        return any(_is_library(name, missing) for missing in finding.missing)
    return name in finding.missing


def _is_library(name: str, missing: str) -> bool:
    """The JVM names a library without its prefix and suffix, as `z` for `libz.so`.

    Code that tries several names may report the plain `libz.so`, where the finding has the one to install.
    """
    if name.endswith(".so") and base_name(missing).startswith(f"{name}."):
        return True
    return base_name(name).lower() == base_name(missing).lower() or stem(missing).removeprefix("lib") == name


def _is_flavour_of(name: str, missing: str) -> bool:
    """As `libmonosgen-2.0.so` is of `libmono`."""
    return len(bare_name(name)) >= SHORTEST_FAMILY_NAME and bare_name(missing).startswith(bare_name(name))


def _file_key(path: str) -> str:
    return base_name(path).lower()


def _module(path: str) -> str:
    return _file_key(path).partition(".")[0]


def _is_among(path: str, names: set[str | None]) -> bool:
    """Whether the error names the file, or a temporary copy of it."""
    return any(name.lower() in (_file_key(path), _module(path)) or is_copy_of(path, name) for name in names if name)

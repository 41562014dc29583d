"""What an error's text says about how the program runs, which a scan would otherwise have to be told."""

from msgspec.structs import replace

from envaudit._diagnosis.causes.files.cpu_too_old import CPU_REFUSED
from envaudit._diagnosis.causes.gpu.gpu_unsupported import NO_CODE_FOR_GPU
from envaudit._diagnosis.messages import GPU_LIBRARY, ILLEGAL_INSTRUCTION, LIBRARY_NOT_FOUND
from envaudit._explain.hardware import cpu_in
from envaudit._explain.symptoms import Clues
from envaudit._knowledge.cuda import cuda_library
from envaudit._model.cuda import Gpu
from envaudit._model.options import ScanOptions
from envaudit._model.usage import Feature


def with_what_the_text_shows(options: ScanOptions, clues: Clues) -> ScanOptions:
    for symptom in clues.symptoms:
        if symptom.kind in (ILLEGAL_INSTRUCTION, CPU_REFUSED) and options.cpu is None:
            options = replace(options, cpu=cpu_in(clues))
        if symptom.kind is NO_CODE_FOR_GPU and symptom.name and not options.gpus:
            options = replace(options, gpus=[Gpu(int(symptom.name.removeprefix("sm_").replace(".", "")))])
        if symptom.kind is GPU_LIBRARY or cuda_library(symptom.name or ""):
            options = replace(options, required=[*options.required, Feature.GPU.value])
    not_found = [symptom.name for symptom in clues.symptoms if symptom.kind is LIBRARY_NOT_FOUND and symptom.name]
    return replace(options, being_imported=clues.stack.being_imported, not_found=not_found)

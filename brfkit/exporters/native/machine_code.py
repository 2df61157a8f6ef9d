"""Optimising LLVM modules for a target, and making an object file of them."""

import re
from collections.abc import Sequence
from typing import Any

from llvmlite import binding, ir

from brfkit.exporters.native.signatures import POINTER
from brfkit.exporters.native.targets import Level, Target

_ATTRIBUTES = "nounwind", '"no-builtins"', '"probe-stack"="inline-asm"'
"""They keep LLVM from calling on an unwinder, on C's library for loops, and on Windows' routine
for growing the stack."""

_DEFINITION = re.compile(r"^(define [^\n]* #\d+)(.*?^})", re.MULTILINE | re.DOTALL)
"""A function in LLVM's text, divided just after its attributes."""
_VECTOR_TYPE = re.compile(r"<\d+ x ")


def optimised(
    modules: Sequence[Any],
    target: Target,
    level: Level,
    public: Sequence[str],
    hidden: Sequence[str],
    kept: Sequence[str] = (),
) -> str:
    """The modules as one, in LLVM's text. Everything but these names is private to it.

    public: what programs call. hidden: what the library's object files share among themselves.
    kept: private functions that only machine code calls, and that would otherwise be dropped.
    """
    machine = _target_machine(target, level)
    _keep(modules[-1], kept)
    whole = _parsed(modules[0], target, machine)
    for module in modules[1:]:
        whole.link_in(_parsed(module, target, machine))
    for value in *whole.functions, *whole.global_variables:
        if value.name in hidden:
            value.visibility = "hidden"
        elif not (value.is_declaration or value.name in public or value.name.startswith("llvm.")):
            value.linkage = "internal"
    whole.verify()

    options = binding.create_pipeline_tuning_options(speed_level=3)
    options.loop_vectorization, options.slp_vectorization = True, False
    options.loop_interleaving, options.loop_unrolling = False, True
    passes = binding.create_pass_builder(machine, options)
    # A workspace serves one thread, and the smallest processors have no atomic instructions.
    first = binding.create_new_module_pass_manager()
    first.add_global_dead_code_eliminate_pass()
    first.add_lower_atomic_pass()
    first.run(whole, passes)
    passes.getModulePassManager().run(whole, passes)
    return str(whole)


def object_file(codes: Sequence[str], target: Target) -> bytes:
    """From `optimised` code for each of the target's levels, or for only the last.

    Functions with no vectors are compiled for the last level, so that all levels can share them.
    """
    *better, last = target.processor.levels
    machine, whole = _target_machine(target, last), binding.parse_assembly(codes[-1])
    for code, level in zip(codes[:-1], better, strict=False):
        whole.link_in(binding.parse_assembly(_with_vectors_of(level, code)))
    merging = binding.create_new_module_pass_manager()
    merging.add_constant_merge_pass()
    merging.add_merge_functions_pass()
    merging.run(
        whole, binding.create_pass_builder(machine, binding.create_pipeline_tuning_options())
    )
    return bytes(machine.emit_object(whole))


def _with_vectors_of(level: Level, code: str) -> str:
    attributes = f' "target-cpu"="{level.cpu}" "target-features"="{level.features}"'
    return _DEFINITION.sub(
        lambda match: match[1] + attributes * bool(_VECTOR_TYPE.search(match[0])) + match[2], code
    )


def _target_machine(target: Target, level: Level) -> Any:
    binding.initialize_all_targets()
    binding.initialize_all_asmprinters()
    is_loaded_anywhere = target.system not in ("none", "web")
    return binding.Target.from_triple(target.triple).create_target_machine(
        level.cpu,
        level.features,
        opt=3,
        reloc="pic" if is_loaded_anywhere else "static",
        codemodel="default",
    )


def _parsed(module: Any, target: Target, machine: Any) -> Any:
    module.triple, module.data_layout = target.triple, str(machine.target_data)
    for function in module.functions:
        if not function.is_declaration:
            # llvmlite's own `add` knows only some of LLVM's attributes.
            set.update(function.attributes, _ATTRIBUTES)
    return binding.parse_assembly(str(module))


def _keep(module: Any, names: Sequence[str]) -> None:
    if names:
        kind = ir.ArrayType(POINTER, len(names))
        used = ir.GlobalVariable(module, kind, "llvm.compiler.used")
        used.linkage, used.section = "appending", "llvm.metadata"
        used.initializer = kind([module.get_global(name).bitcast(POINTER) for name in names])

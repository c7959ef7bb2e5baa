"""Drives LLVM: optimises a module of LLVM IR, turns it into object code, and links object code into this process.

The optimiser cannot be interrupted, so `Assembler` runs this file as a script in a process that it can kill. The
script reads the marshalled arguments of `object_code` from its input, and writes the object code to its output. It
imports nothing from puzzlekit, so that it starts quickly.
"""

import marshal
import sys
from typing import Any

from llvmlite import binding


def host(effort: int = 3) -> Any:
    """Returns LLVM's target machine for this processor, with all of the processor's instruction sets enabled."""
    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    features = binding.get_host_cpu_features().flatten()
    target = binding.Target.from_triple(binding.get_process_triple())
    return target.create_target_machine(binding.get_host_cpu_name(), features, opt=effort, jit=True)


def object_code(text: str, dump_path: str | None = None, is_draft: bool = False) -> bytes:
    """Optimises and compiles a module of LLVM IR. The optimised IR is also written to `dump_path`, if there is one.

    A draft is not optimised. It takes a twentieth of the time to compile, and runs at about half the speed.
    """
    machine = host(0) if is_draft else host()
    module = binding.parse_assembly(text)
    module.triple = machine.triple
    module.data_layout = str(machine.target_data)
    module.verify()
    options = binding.create_pipeline_tuning_options(speed_level=0 if is_draft else 2)
    options.slp_vectorization = True
    options.loop_unrolling = False
    passes = binding.create_pass_builder(machine, options)
    passes.getModulePassManager().run(module, passes)
    if dump_path:
        with open(dump_path, "w", encoding="utf-8") as dump:
            dump.write(str(module))
    return bytes(machine.emit_object(module))


def link(code: bytes) -> Any:
    """Loads object code into this process. Its functions can be called only while the returned linker is alive."""
    linker = binding.create_mcjit_compiler(binding.parse_assembly(""), host())
    linker.add_object_file(binding.ObjectFileRef.from_data(code))
    linker.finalize_object()
    return linker


if __name__ == "__main__":
    sys.stdout.buffer.write(object_code(*marshal.loads(sys.stdin.buffer.read())))

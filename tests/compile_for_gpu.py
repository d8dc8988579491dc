"""Compile the Triton kernels to machine code for an H100, which needs no GPU."""

import sys

import triton
from triton.backends.compiler import GPUTarget

from elek.models.bert_lstm.fused import add_norm, attend

for kernel, kinds, constants in (
    (attend, ["*fp16", "*i64", "*fp16"], {"width": 384, "size": 32, "lanes": 32, "tokens": 32}),
    (add_norm, ["*fp16", "*fp32", "*fp32", "*fp32", "fp32"], {"width": 384, "lanes": 512}),
):
    signature = dict(zip(kernel.arg_names, kinds + ["constexpr"] * len(constants), strict=True))
    source = triton.compiler.ASTSource(kernel, signature, constants)
    if triton.compile(source, target=GPUTarget("cuda", 90, 32)).asm["cubin"]:
        sys.stdout.write(f"{kernel.__name__}\n")

"""The encoder on a CPU without bfloat16 units, as this one is once it is limited to AVX2."""

from benchmarks.encoder import against_plain
from benchmarks.timing import table
from tta_core.model.loading import DEFAULT_MODEL

# These limit oneDNN, torch's own kernels and MKL, and hide any GPU. They must be set before torch starts.
AVX2_ONLY = {
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "ATEN_CPU_CAPABILITY": "avx2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "CUDA_VISIBLE_DEVICES": "",
}

if __name__ == "__main__":
    table("Encoding 64 views, limited to AVX2", "Baseline", "Here", "Speed-up")
    for name in (DEFAULT_MODEL, "RN50"):
        against_plain(name, 2)

"""The packed step for NVIDIA GPUs. Importing its modules needs Triton."""

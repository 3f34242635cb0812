"""Speed and strength, measured beside their targets. Run each as `python -m benchmarks.NAME`, on an idle machine."""

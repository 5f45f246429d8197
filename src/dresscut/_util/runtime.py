"""How ONNX Runtime is to run our networks."""

import onnxruntime


def session_options(threads: int) -> onnxruntime.SessionOptions:
    """For inputs whose shapes vary without end, beside other processes."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.enable_mem_pattern = False  # it keeps a plan for each shape
    options.log_severity_level = 4
    # A thread that spins between operators takes its core from other processes.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return options

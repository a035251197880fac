import time

# By `time.monotonic`, and taken before the slow imports. Until here, Python has only been busy starting.
BEGAN = time.monotonic() - time.process_time()

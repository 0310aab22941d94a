"""Running code that is not ours, in a worker with no keys, storage or network. margay_sandbox is its inside."""

"""One turn of a conversation: context, model calls, tools, compaction."""

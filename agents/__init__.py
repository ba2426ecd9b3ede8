"""Everything that calls a language model: the gateway, pipelines, chat and the editor."""

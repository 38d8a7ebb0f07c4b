"""The built-in rules, one topic a module. Their text and examples become the rule reference."""

"""What all live sources share: the loop, reactions to errors, budgets, HTTP and redaction."""

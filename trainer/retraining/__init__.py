"""From people's labels to a better version of the current model, and never a worse one."""

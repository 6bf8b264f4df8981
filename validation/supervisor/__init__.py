"""The supervisor's side of the workers. It passes small messages between them, and never sees a tensor."""

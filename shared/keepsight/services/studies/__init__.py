"""The use cases of studies, for editors and for participants."""

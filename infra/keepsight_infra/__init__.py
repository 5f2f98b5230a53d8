"""The Terraform stack and the Lambda packages."""

terraform {
  required_version = ">= 1.9"

  # Replace this with your backend: a hosted runner forgets this file after each job.
  backend "local" {
    path = "/var/tmp/tfseal-example/app.tfstate"
  }
}

resource "terraform_data" "service" {
  input = {
    region = "eu-west-1"
    owner  = "web"
  }
}

output "url" {
  value = "https://${terraform_data.service.output.region}.example.com"
}

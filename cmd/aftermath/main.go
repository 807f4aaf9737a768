// Command aftermath runs the Aftermath suite with no checkout.
package main

import (
	"os"

	"github.com/aftermath-e2e/aftermath/internal/run/cli"
	"github.com/aftermath-e2e/aftermath/internal/run/driver"
)

func main() {
	driver.ServeIfChild()
	os.Exit(cli.Main(os.Args[1:], os.Stdout, os.Stderr))
}

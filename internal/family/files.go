// Package family holds one folder for each family of requirements.
package family

import "embed"

// Files holds each family's requirements.yaml and known-bad.yaml. They are data,
// so that a config can be checked against them without importing a spec.
//
//go:embed */requirements.yaml */known-bad.yaml
var Files embed.FS

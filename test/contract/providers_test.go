package contract

import (
	"github.com/aftermath-e2e/aftermath/e2e/config"
	"github.com/aftermath-e2e/aftermath/e2e/proxy/embedded"
	"github.com/aftermath-e2e/aftermath/e2e/proxy/existing"
	"github.com/aftermath-e2e/aftermath/e2e/proxy/kind"
	"github.com/aftermath-e2e/aftermath/internal/provider/provision"
)

var providers = map[config.Provider]func(provision.Options) provision.Provider{
	config.ProviderEmbedded: embedded.New,
	config.ProviderKind:     kind.New,
	config.ProviderExisting: existing.New,
}

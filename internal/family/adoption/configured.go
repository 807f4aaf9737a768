package adoption

import (
	"context"
	"errors"
	"fmt"
	"os"

	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	capi "sigs.k8s.io/cluster-api/test/framework"

	"github.com/aftermath-e2e/aftermath/e2e/config"
	"github.com/aftermath-e2e/aftermath/e2e/proxy"
	"github.com/aftermath-e2e/aftermath/internal/harness"
	"github.com/aftermath-e2e/aftermath/internal/kube"
)

const builtInTemplate = "adoption/cluster-template-kcp-adoption.yaml"

// CheckConfig finds what is wrong with the adoption keys, without a cluster.
func CheckConfig(cfg *config.Config) error {
	settings := cfg.Adoption
	if settings.Kubeconfig != "" {
		if _, err := loadKubeconfig(settings); err != nil {
			return err
		}
	} else if settings.Context != "" {
		return errors.New("adoption.context names a context of adoption.kubeconfig, which is not set; set both or neither")
	}
	if settings.Template == "" {
		return nil
	}
	content, err := os.ReadFile(settings.Template)
	if err == nil {
		err = checkTemplate(templateRenderer(content, cfg), settings.Replicas)
	}
	if err != nil {
		return fmt.Errorf("adoption.template %s: %w", settings.Template, err)
	}
	return nil
}

func checkTemplate(render Renderer, sizes []int) error {
	for _, replicas := range sizes {
		_, err := render.plan(context.Background(), Parameters{Namespace: "check", ClusterName: "check", Replicas: replicas})
		if _, onlySkips := errors.AsType[*proxy.Unsupported](err); err != nil && !onlySkips {
			return err
		}
	}
	return nil
}

// Configured opens the management cluster and the template that the config names.
func Configured(ctx context.Context, s *harness.Suite, t *harness.Trial) (Management, error) {
	content, err := readTemplate(s)
	if err != nil {
		return Management{}, err
	}
	var management proxy.Management
	if s.Config.Adoption.Kubeconfig == "" {
		management, err = t.Cluster.ClusterAPI(ctx)
	} else {
		management, err = openKubeconfig(s)
	}
	if err != nil {
		return Management{}, err
	}
	return Management{Management: management, Render: templateRenderer(content, s.Config)}, nil
}

func readTemplate(s *harness.Suite) ([]byte, error) {
	if path := s.Config.Adoption.Template; path != "" {
		return os.ReadFile(path)
	}
	return s.ReadData(builtInTemplate)
}

// openKubeconfig goes through a file of its own, because a ClusterProxy takes a
// file's current context.
func openKubeconfig(s *harness.Suite) (proxy.Management, error) {
	kubeconfig, err := loadKubeconfig(s.Config.Adoption)
	if err != nil {
		return nil, err
	}
	file, err := os.CreateTemp(s.RunDir, "management-*.kubeconfig")
	if err != nil {
		return nil, err
	}
	if err := errors.Join(file.Close(), clientcmd.WriteToFile(*kubeconfig, file.Name())); err != nil {
		return nil, err
	}
	return kube.Installed(capi.NewClusterProxy("management", file.Name(), scheme.Scheme), s.Config), nil
}

func loadKubeconfig(settings config.Adoption) (*clientcmdapi.Config, error) {
	kubeconfig, err := (&clientcmd.ClientConfigLoadingRules{ExplicitPath: settings.Kubeconfig}).Load()
	if err != nil {
		return nil, fmt.Errorf("adoption.kubeconfig: %w", err)
	}
	if settings.Context != "" {
		kubeconfig.CurrentContext = settings.Context
	}
	if err := clientcmdapi.MinifyConfig(kubeconfig); err != nil {
		return nil, fmt.Errorf("adoption.kubeconfig %s: %w; set adoption.context to one of its contexts", settings.Kubeconfig, err)
	}
	return kubeconfig, nil
}

package clusterapi

import (
	"context"
	"errors"
	"fmt"
	"regexp"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/cert"

	"github.com/aftermath-e2e/aftermath/e2e/proxy"
	"github.com/aftermath-e2e/aftermath/internal/build/programs"
	"github.com/aftermath-e2e/aftermath/internal/kube"
	"github.com/aftermath-e2e/aftermath/internal/machine/probe"
	"github.com/aftermath-e2e/aftermath/internal/machine/remote"
)

// controller is one Cluster API provider.
type controller struct {
	program programs.Program
	// provider is its name in clusterctl's labels.
	provider    string
	webhookPort int
}

const (
	loopback = "127.0.0.1"

	secretsDir = proxy.ToolDir + "/cluster-api"
)

func (c controller) kubeconfigPath() string {
	return secretsDir + "/" + string(c.program) + ".kubeconfig"
}

var (
	controlPlane = controller{programs.CAPIControlPlane, "control-plane-kubeadm", 9445}
	controllers  = []controller{
		{programs.CAPICore, "cluster-api", 9443},
		{programs.CAPIBootstrap, "bootstrap-kubeadm", 9444},
		controlPlane,
		{programs.CAPIInfrastructure, "infrastructure-docker", 9446},
	}

	// The health port is out of the suite's reach, so the log says when one serves.
	servingLine = regexp.MustCompile(`Serving webhook server`)
)

// process is a running controller.
type process struct {
	probe.Started
	Path string
}

// putSecrets writes the kubeconfigs and the webhooks' key, and returns the
// certificates by which the API server can trust that key.
func (m *management) putSecrets(ctx context.Context) (authority []byte, err error) {
	certificate, key, err := cert.GenerateSelfSignedCertKey(loopback, nil, nil)
	if err != nil {
		return nil, err
	}
	for _, c := range controllers {
		kubeconfig, err := kubeconfigFor(m.GetRESTConfig(), m.Server, string(c.program))
		if err == nil {
			err = m.host.WriteFile(ctx, c.kubeconfigPath(), kubeconfig, 0o600)
		}
		if err != nil {
			return nil, err
		}
	}
	return certificate, errors.Join(
		m.host.WriteFile(ctx, secretsDir+"/tls.crt", certificate, 0o600),
		m.host.WriteFile(ctx, secretsDir+"/tls.key", key, 0o600),
	)
}

// kubeconfigFor gives the administrator another name, by which a gate can tell whose a write is.
func kubeconfigFor(config *rest.Config, server, user string) ([]byte, error) {
	if err := rest.LoadTLSFiles(config); err != nil {
		return nil, err
	}
	return clientcmd.Write(kube.Kubeconfig("management",
		clientcmdapi.Cluster{Server: server, CertificateAuthorityData: config.CAData, TLSServerName: config.ServerName},
		clientcmdapi.AuthInfo{
			ClientCertificateData: config.CertData, ClientKeyData: config.KeyData, Token: config.BearerToken,
			Impersonate: user, ImpersonateGroups: []string{"system:masters"},
		}))
}

// launch starts a controller and records it, so that StopClusterAPI or a later run can end it.
func (m *management) launch(ctx context.Context, c controller, path string, reservation *reservationRecord) error {
	started, err := m.host.Start(ctx, remote.Command{
		Args: []string{
			path,
			"--kubeconfig=" + c.kubeconfigPath(),
			"--webhook-cert-dir=" + secretsDir,
			fmt.Sprintf("--webhook-port=%d", c.webhookPort),
			"--health-addr=0",
			"--diagnostics-address=0",
			"--skip-crd-migration-phases=StorageVersionMigration,CleanupManagedFields",
		},
		// The infrastructure provider also has a Docker backend, which must find no engine.
		Env:   []string{"POD_IP=" + loopback, "DOCKER_HOST=unix://" + secretsDir + "/no-docker.sock"},
		Watch: []string{servingLine.String()},
	})
	if err != nil {
		return fmt.Errorf("starting %s: %w", c.program, err)
	}
	reservation.Processes[c.program] = process{Started: started.Started, Path: path}
	return m.writeReservation(context.WithoutCancel(ctx), reservation)
}

func (m *management) awaitServing(ctx context.Context, c controller, reservation *reservationRecord) error {
	waitCtx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	running := m.host.Adopt(reservation.Processes[c.program].Started)
	if err := running.WaitLine(waitCtx, servingLine); err != nil {
		const tail = 2000
		output, _ := running.Output(ctx)
		return fmt.Errorf("waiting for %s to serve its webhooks: %w; its log ends:\n%s", c.program, err, output[max(0, len(output)-tail):])
	}
	return nil
}

// kill ends a controller, if it still runs, and waits until its ports are free.
func (m *management) kill(ctx context.Context, p process) error {
	running := m.host.Adopt(p.Started)
	err := running.Signal(ctx, remote.SIGKILL)
	if errors.Is(err, remote.ErrEnded) {
		return nil
	}
	if err == nil {
		_, err = running.Wait(ctx)
	}
	return err
}

func (m *management) saveLog(ctx context.Context, program programs.Program, p process) error {
	output, err := m.host.Adopt(p.Started).Output(ctx)
	if err != nil {
		return err
	}
	return m.SaveFile(fmt.Sprintf("cluster-api/%s-%d.log", program, p.PID), output)
}

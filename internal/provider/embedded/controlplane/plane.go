package controlplane

import (
	"errors"
	"net/netip"
	"os"
	"path/filepath"
)

// The addresses exist only in the cluster's own network namespace, so every
// cluster has the same ones.
var (
	// Address is the control plane's, on the network that it shares with the nodes.
	Address = netip.MustParsePrefix("10.213.0.1/24")
	// Services holds the addresses of all Services.
	Services = netip.MustParsePrefix("10.96.0.0/16")
	// ServiceAddress is that of the Service "kubernetes".
	ServiceAddress = netip.MustParseAddrPort("10.96.0.1:443")
)

// Where the API server listens.
const (
	LocalEndpoint = "127.0.0.1:6443"
	LocalURL      = "https://" + LocalEndpoint
	NodeURL       = "https://10.213.0.1:6443"
)

// The groups that the API server knows.
const (
	AdminGroup        = "system:masters"
	NodeGroup         = "system:nodes"
	BootstrapperGroup = "system:bootstrappers"
)

const etcdURL = "http://127.0.0.1:2379"

// Plane is a control plane's files.
type Plane struct {
	Authority *Authority
	API       *API
	dir       string
	// trialArgs are further arguments for the API server.
	trialArgs []string
}

// Prepare writes the keys and kubeconfigs into a new folder.
func Prepare(dir string) (*Plane, error) {
	authority, err := NewAuthority("aftermath")
	if err != nil {
		return nil, err
	}
	plane := &Plane{Authority: authority, dir: dir}
	serving, servingErr := authority.Server("kube-apiserver", "localhost", "127.0.0.1", Address.Addr().String(),
		ServiceAddress.Addr().String(), "kubernetes", "kubernetes.default", "kubernetes.default.svc", "kubernetes.default.svc.cluster.local")
	admin, adminErr := authority.Client("aftermath-supervisor", AdminGroup)
	accounts, accountsErr := NewAuthority("service-accounts")
	manager, managerErr := authority.Kubeconfig(LocalURL, "system:kube-controller-manager", AdminGroup)
	scheduler, schedulerErr := authority.Kubeconfig(LocalURL, "system:kube-scheduler")
	if err := errors.Join(servingErr, adminErr, accountsErr, managerErr, schedulerErr, os.Mkdir(dir, 0o700)); err != nil {
		return nil, err
	}
	if err := plane.write(map[string][]byte{
		"ca.crt": authority.Certificate, "ca.key": authority.Key,
		"serving.crt": serving.Certificate, "serving.key": serving.Key,
		"admin.crt": admin.Certificate, "admin.key": admin.Key,
		"accounts.key": accounts.Key, "manager.conf": manager, "scheduler.conf": scheduler,
	}); err != nil {
		return nil, err
	}
	plane.API, err = NewAPI(LocalURL, authority, admin)
	return plane, err
}

func (p *Plane) file(name string) string { return filepath.Join(p.dir, name) }

func (p *Plane) write(files map[string][]byte) (err error) {
	for name, content := range files {
		err = errors.Join(err, os.WriteFile(p.file(name), content, 0o600))
	}
	return err
}

// EtcdArgs are etcd's arguments.
func (p *Plane) EtcdArgs() []string {
	return []string{
		"--data-dir=" + p.file("etcd"),
		"--listen-client-urls=" + etcdURL,
		"--advertise-client-urls=" + etcdURL,
		"--listen-peer-urls=http://127.0.0.1:2380",
		"--unsafe-no-fsync",
		// A lone member elects itself after one tick.
		"--heartbeat-interval=20",
		"--election-timeout=1000",
		"--log-level=warn",
	}
}

// APIServerArgs are kube-apiserver's arguments.
func (p *Plane) APIServerArgs() []string {
	return append([]string{
		"--etcd-servers=" + etcdURL,
		"--advertise-address=" + Address.Addr().String(),
		"--service-cluster-ip-range=" + Services.String(),
		"--tls-cert-file=" + p.file("serving.crt"),
		"--tls-private-key-file=" + p.file("serving.key"),
		"--client-ca-file=" + p.file("ca.crt"),
		"--kubelet-certificate-authority=" + p.file("ca.crt"),
		"--kubelet-client-certificate=" + p.file("admin.crt"),
		"--kubelet-client-key=" + p.file("admin.key"),
		"--kubelet-preferred-address-types=InternalIP",
		"--service-account-issuer=https://kubernetes.default.svc",
		"--service-account-key-file=" + p.file("accounts.key"),
		"--service-account-signing-key-file=" + p.file("accounts.key"),
		"--authorization-mode=Node,RBAC",
		"--enable-admission-plugins=NodeRestriction",
		"--allow-privileged",
		"--enable-priority-and-fairness=false",
		"--profiling=false",
	}, p.trialArgs...)
}

// ControllerManagerArgs are kube-controller-manager's arguments.
func (p *Plane) ControllerManagerArgs(approveCertificates bool) []string {
	controllers := "*"
	if !approveCertificates {
		controllers += ",-csrapproving"
	}
	return append([]string{
		"--kubeconfig=" + p.file("manager.conf"),
		"--controllers=" + controllers,
		"--root-ca-file=" + p.file("ca.crt"),
		"--cluster-signing-cert-file=" + p.file("ca.crt"),
		"--cluster-signing-key-file=" + p.file("ca.key"),
		"--service-account-private-key-file=" + p.file("accounts.key"),
		// Four missed lease renewals, as by default, but on a shorter lease.
		"--node-monitor-grace-period=20s",
		"--node-monitor-period=2s",
		// The default folder would be made on the host.
		"--flex-volume-plugin-dir=" + p.file("volume-plugins"),
	}, clientArgs...)
}

// SchedulerArgs are kube-scheduler's arguments.
func (p *Plane) SchedulerArgs() []string {
	return append([]string{"--kubeconfig=" + p.file("scheduler.conf")}, clientArgs...)
}

var clientArgs = []string{"--leader-elect=false", "--secure-port=0", "--kube-api-qps=500", "--kube-api-burst=1000"}

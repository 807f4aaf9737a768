package bootstrap

import (
	"github.com/aftermath-e2e/aftermath/e2e/config"
	"github.com/aftermath-e2e/aftermath/e2e/proxy"
	"github.com/aftermath-e2e/aftermath/e2e/residue"
	"github.com/aftermath-e2e/aftermath/internal/build/programs"
)

const (
	referenceName = "reference"
	kubeadmName   = "kubeadm"
	joinName      = "kubeadm-join"
	upgradeName   = "kubeadm-upgrade"
)

var builtins = map[string]Subject{
	referenceName:          reference(),
	"reference-with-reset": referenceWithReset(),
	kubeadmName:            kubeadm(),
	joinName:               kubeadmJoin(),
	upgradeName:            kubeadmUpgrade(),
}

// reference resumes where it stopped, and so needs no step between tries.
func reference() Subject {
	return Subject{
		data:    []string{"bootstrap/bootstrap.sh", "bootstrap/common.sh", "bootstrap/ready.sh", "bootstrap/reset.sh"},
		program: programs.Signer,
		Bootstrap: config.Bootstrap{
			Command:   []string{"./bootstrap.sh"},
			StageLine: config.MustPattern(`^stage (\S+)`),
			Ready:     []string{"./ready.sh"},
			ErrorLine: config.MustPattern(`(?i)\berror\b|^ctr: `),
			Keep:      []string{"/var/lib/bootstrap/pki/ca.crt", "/var/lib/bootstrap/pki/etcd.crt"},
			Helper:    &config.Helper{Process: config.MustPattern(`signer serve`), NotAfterStage: "etcd"},
			PowerCut:  true,
			Points: []string{
				"certificates/SIGTERM", "certificates/SIGKILL", "certificates/child-killed", "kube-apiserver/SIGKILL",
				"certificates/power-cut-keeping-names after create /var/lib/bootstrap/finished/certificates", "kube-apiserver/power-cut after success",
			},
		},
	}
}

func referenceWithReset() Subject {
	subject := reference()
	subject.Recover = []string{"./reset.sh"}
	subject.Points, subject.PowerCut = []string{"remove-signer/SIGKILL"}, false
	subject.Allow = []config.Allow{
		{Kind: residue.File, Match: config.MustPattern(`^/var/log/bootstrap/`), Reason: "reset.sh keeps the logs"},
	}
	return subject
}

func kubeadm() Subject {
	return Subject{
		SlowPowerCut: true,
		version:      []string{"kubeadm", "version", "--output", "short"},
		Bootstrap: config.Bootstrap{
			Kubeadm:   true,
			Command:   []string{"kubeadm", "init", "--config", proxy.KubeadmConfigPath},
			StageLine: config.MustPattern(`^\[([a-z-]+)\] `),
			Recover:   []string{"kubeadm", "reset", "--force"},
			Ready:     []string{"kubectl", "--kubeconfig", "/etc/kubernetes/admin.conf", "get", "--raw", "/readyz"},
			ErrorLine: config.MustPattern(`^error\b|\[ERROR |^[EF]\d{4} `),
			Keep:      []string{"/etc/kubernetes/pki/ca.crt"},
			// The control plane's manifests are written by then.
			Points: []string{"kubelet-start/SIGKILL"},
			Allow: []config.Allow{{
				Kind:   residue.File,
				Match:  config.MustPattern(`^/(etc/kubernetes/(manifests/|pki/)?|var/lib/(etcd|kubelet)/)$`),
				Reason: "kubeadm reset says that it deletes the contents of these folders",
			}},
		},
	}
}

// kubeadmJoin adds a second control-plane node to a cluster of one.
func kubeadmJoin() Subject {
	subject := kubeadm()
	subject.OnlySlow, subject.data = true, []string{"bootstrap/join.sh"}
	subject.peer = &peer{
		command: append(subject.Command, "--upload-certs"),
		files:   []string{"/etc/kubernetes/admin.conf", "/etc/kubernetes/pki/etcd/ca.crt", "/etc/kubernetes/pki/etcd/peer.crt", "/etc/kubernetes/pki/etcd/peer.key"},
	}
	subject.Command = []string{"kubeadm", "join", "--config", proxy.KubeadmConfigPath}
	subject.Recover, subject.State = []string{"./join.sh", "leave"}, []string{"./join.sh", "members"}
	subject.Ready = append(subject.Ready, "--server", "https://127.0.0.1:6443", "--tls-server-name", "kubernetes")
	return subject
}

// kubeadmUpgrade takes a cluster of one node from the previous minor version to the one under test.
func kubeadmUpgrade() Subject {
	subject := kubeadm()
	subject.OnlySlow, subject.data = true, []string{"bootstrap/upgrade.sh"}
	subject.oldInstall, subject.version[0] = []string{"./upgrade.sh", "install", proxy.KubeadmConfigPath}, "kubeadm-next"
	subject.Command, subject.Ready, subject.State = []string{"./upgrade.sh", "apply"}, []string{"./upgrade.sh", "ready"}, []string{"./upgrade.sh", "versions"}
	subject.StageLine = config.MustPattern(`^\[(?:upgrade/)?(preflight|control-plane|upload-config|bootstrap-token)\] `)
	subject.Recover, subject.Points = nil, []string{"control-plane/SIGKILL"}
	subject.Allow = []config.Allow{{
		Kind: residue.File, Match: config.MustPattern(`^/etc/kubernetes/tmp/kubeadm-`),
		Reason: "kubeadm keeps the backups of each try at an upgrade",
	}, {
		Kind: residue.Output, Match: config.MustPattern(`"Unexpected error when reading response body" err=".*\(Client\.Timeout or context cancellation`),
		Reason: "kubeadm's requests time out while it replaces etcd, crash or no crash",
	}}
	return subject
}

package supervisor

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"net/netip"
	"path"
	"strconv"

	"github.com/aftermath-e2e/aftermath/internal/machine/sandbox"
	"github.com/aftermath-e2e/aftermath/internal/provider/embedded/nodeconfig"
)

const containerdService = "containerd"

// toolDir is proxy.ToolDir.
const toolDir = "/opt/aftermath"

// environment is all that a machine's commands start with.
var environment = []string{
	"PATH=" + sandbox.BinDir + ":/usr/local/sbin:/usr/sbin:/usr/bin:/sbin:/bin",
	"HOME=/root",
	"USER=root",
	"KUBEBUILDER_ASSETS=" + sandbox.BinDir,
}

// format gives a machine a new identity and a disk with its programs.
func (h *hub) format(m *machine, name string, link *sandbox.Link) (err error) {
	var id [16]byte
	_, _ = rand.Read(id[:]) // never fails
	live := &instance{name: name, instanceID: hex.EncodeToString(id[:]), link: link}
	if m.disk, err = sandbox.NewDisk(h.Dir.state("disks", live.instanceID), m.software.RealFileSystem); err != nil {
		return err
	}
	m.services = nil
	m.instance.Store(live)

	address := netip.AddrFrom4([4]byte{127, 0, 0, 1})
	if link != nil {
		address = link.Address.Addr()
	}
	hosts := fmt.Sprintf("127.0.0.1 localhost\n::1 localhost\n%s %s\n", address, name)
	if m.software.KubeadmVersion != "" {
		hosts += fmt.Sprintf("%s %s\n", address, kubeadmNodeName(address))
	}
	failures := []error{
		m.disk.Mkdir(toolDir),
		m.disk.Write("/etc/machine-id", []byte(live.instanceID+"\n"), 0o444),
		m.disk.Write("/etc/hostname", []byte(name+"\n"), 0o644),
		m.disk.Write("/etc/hosts", []byte(hosts), 0o644),
	}
	for dir, programs := range map[string]map[string]string{sandbox.BinDir: m.software.Programs, "/opt/cni/bin": m.software.Plugins} {
		for program, source := range programs {
			failures = append(failures, m.disk.Install(path.Join(dir, program), source))
		}
	}
	return errors.Join(failures...)
}

// addContainerd puts containerd's settings and images on the disk, and further settings.
func (h *hub) addContainerd(m *machine, settings nodeconfig.Machine, further ...string) error {
	settings.SandboxImage = m.software.SandboxImage
	for _, name := range append(further, nodeconfig.ContainerdPath) {
		content, err := settings.Render(name)
		if err == nil {
			err = m.disk.Write(name, content, 0o644)
		}
		if err != nil {
			return err
		}
	}
	m.services = append(m.services, sandbox.Service{Name: containerdService, Args: []string{"containerd"}, Notifies: true})
	if len(m.software.Archives) == 0 {
		return nil
	}
	store, err := h.imageStore("", m.software)
	if err != nil {
		return err
	}
	return linkImages(store, m.disk)
}

// boot starts the machine from its disk, with containerd if it has that.
func (h *hub) boot(ctx context.Context, m *machine) error {
	output, err := openLog(h.logPath(m, "init"))
	if err != nil {
		return err
	}
	defer func() { _ = output.Close() }()
	live := m.current()
	m.booted, err = sandbox.Boot(ctx, sandbox.Spec{
		Hostname: live.name, Root: m.disk.Path("/"), Cgroup: h.Cgroup.Child(fmt.Sprintf("machine-%d", m.id)),
		Link: live.link, Env: environment, Socket: m.socket, OwnerUID: h.OwnerUID,
		LoopDevices: m.node != nil && !h.isTrial(), LoopRecord: h.Dir.loopRecord(strconv.Itoa(m.id)),
	}, output)
	if err != nil {
		return err
	}
	for _, service := range m.services {
		output, err := openLog(h.logPath(m, service.Name))
		if err != nil {
			return err
		}
		err = m.client().Define(ctx, service, output)
		_ = output.Close()
		if err == nil && service.Name == containerdService {
			_, err = m.client().Control(ctx, service.Name, sandbox.Start)
		}
		if err != nil {
			return fmt.Errorf("starting %s on %s: %w. Its log ends:\n%s", service.Name, live.name, err, tail(output.Name()))
		}
	}
	return nil
}

func (h *hub) logPath(m *machine, service string) string {
	return h.Dir.state("logs", cmp.Or(m.run, clusterLogs), m.current().name, service+".log")
}

package supervisor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/aftermath-e2e/aftermath/internal/machine/sandbox"
)

// machine is a place that one instance after another may fill.
type machine struct {
	id int
	// run is empty for a machine of the cluster itself.
	run      string
	socket   string
	software Software
	// node is nil for a machine that is no node.
	node *NodeOptions
	// instance is nil while there is none.
	instance atomic.Pointer[instance]

	// names are all that it has had. It and slot are guarded by the hub's mutex.
	names []string
	slot  int

	// mutex is held while it is being built, changed or removed.
	mutex    sync.Mutex
	disk     *sandbox.Disk
	booted   *sandbox.Sandbox
	services []sandbox.Service
	// stopTrial is set if it is a trial's whole cluster.
	stopTrial func() error
	released  bool
	// network is nil for a machine with no peers.
	network *privateNetwork
}

// instance is what a replacement changes and a reboot keeps.
type instance struct {
	name       string
	instanceID string
	link       *sandbox.Link
}

func (m *machine) current() instance {
	if live := m.instance.Load(); live != nil {
		return *live
	}
	return instance{}
}

func (m *machine) client() sandbox.Client { return sandbox.Client{Socket: m.socket} }

// create registers a machine and has build fill it, or removes it again.
func (h *hub) create(m *machine, build func() error) (*machine, error) {
	h.mutex.Lock()
	if m.run != "" && h.runs[m.run] == nil {
		h.mutex.Unlock()
		return nil, errEnded(m.run)
	}
	h.lastID++
	m.id, m.socket = h.lastID, h.Dir.file(fmt.Sprintf("machine-%d.sock", h.lastID))
	h.machines[m.id] = m
	m.mutex.Lock()
	h.mutex.Unlock()

	err := build()
	m.mutex.Unlock()
	if err != nil {
		return nil, errors.Join(err, h.release(m.id))
	}
	return m, nil
}

func (h *hub) findLive(name string) *machine {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	for _, m := range h.machines {
		if live := m.instance.Load(); live != nil && live.name == name {
			return m
		}
	}
	return nil
}

func (m *machine) powerOff() error {
	booted := m.booted
	if m.booted = nil; booted == nil {
		return nil
	}
	return booted.Kill()
}

// destroy ends the instance. It counts as gone only once its processes are.
func (m *machine) destroy() error {
	if m.stopTrial != nil {
		return m.stopTrial()
	}
	err := m.powerOff()
	m.instance.Store(nil)
	if m.disk != nil {
		err = errors.Join(err, m.disk.Remove())
	}
	m.disk = nil
	return err
}

// release removes a machine and what the API has of it. It may be repeated.
func (h *hub) release(id int) error {
	h.mutex.Lock()
	m := h.machines[id]
	h.mutex.Unlock()
	if m == nil {
		return nil
	}
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if m.released {
		return nil
	}
	m.released = true
	err := errors.Join(m.destroy(), h.networks.leave(m.network))

	h.mutex.Lock()
	names := slices.Clone(m.names)
	h.mutex.Unlock()
	if m.run != "" {
		ctx, cancel := context.WithTimeout(h.health, apiLimit)
		defer cancel()
		for _, name := range names {
			err = errors.Join(err, h.plane.API.ForgetNode(ctx, name))
		}
	}
	h.mutex.Lock()
	defer h.mutex.Unlock()
	delete(h.machines, id)
	return err
}

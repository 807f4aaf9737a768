package clusterapi

import (
	"context"
	"encoding/json"
	"path/filepath"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/aftermath-e2e/aftermath/internal/build/programs"
	"github.com/aftermath-e2e/aftermath/internal/filelock"
	"github.com/aftermath-e2e/aftermath/internal/poll"
)

// tenancyRecord says whose controllers run on the cluster. They have fixed ports
// and cluster-wide webhooks, so runs that share a kept cluster take turns. The
// record is a ConfigMap, which goes when the cluster goes.
type tenancyRecord struct {
	RunID string
	// Presence is a file on the suite's machine, on which each process that uses
	// the controllers holds a shared lock. The kernel frees it when they die.
	Presence  string
	Serving   bool
	Processes map[programs.Program]process

	// version is the ConfigMap's resource version, or empty if there is none.
	version string
}

const (
	tenancyName = "aftermath-cluster-api"
	tenancyKey  = "tenancy"
)

// presences keeps this process's locks, by path, from the garbage collector.
var presences sync.Map

// takeTurn waits until no other live run uses the controllers.
func (m *management) takeTurn(ctx context.Context) (*tenancyRecord, error) {
	presence := filepath.Join(m.options.RunDir, "cluster-api-users.lock")
	if _, held := presences.Load(presence); !held {
		unlock, err := filelock.Share(ctx, presence)
		if err != nil {
			return nil, err
		}
		presences.Store(presence, unlock)
	}

	var tenancy *tenancyRecord
	err := poll.For(ctx, poll.Interval{Timeout: 24 * time.Hour, Poll: time.Second}, "its turn", func(ctx context.Context) (_ string, err error) {
		if tenancy, err = m.readTenancy(ctx); err != nil || tenancy.RunID == m.options.RunID {
			return "", err
		}
		if unused, err := filelock.Unused(tenancy.Presence); !unused {
			return "run " + tenancy.RunID + " uses them", err
		}
		tenancy.RunID, tenancy.Presence, tenancy.Serving = m.options.RunID, presence, false
		err = m.writeTenancy(ctx, tenancy)
		// Since it was read, another run has taken the record or its holder has ended it.
		if apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) || apierrors.IsNotFound(err) {
			return poll.Obstacle(err)
		}
		return "", err
	})
	return tenancy, err
}

func (m *management) readTenancy(ctx context.Context) (*tenancyRecord, error) {
	tenancy := &tenancyRecord{Processes: map[programs.Program]process{}}
	stored, err := m.GetClientSet().CoreV1().ConfigMaps(metav1.NamespaceSystem).Get(ctx, tenancyName, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return tenancy, nil
	}
	if err != nil {
		return nil, err
	}
	tenancy.version = stored.ResourceVersion
	return tenancy, json.Unmarshal([]byte(stored.Data[tenancyKey]), tenancy)
}

// writeTenancy fails if another run has changed the record since it was read.
func (m *management) writeTenancy(ctx context.Context, tenancy *tenancyRecord) error {
	encoded, err := json.Marshal(tenancy)
	if err != nil {
		return err
	}
	stored := &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Name: tenancyName, ResourceVersion: tenancy.version},
		Data:       map[string]string{tenancyKey: string(encoded)},
	}
	configMaps := m.GetClientSet().CoreV1().ConfigMaps(metav1.NamespaceSystem)
	if tenancy.version == "" {
		stored, err = configMaps.Create(ctx, stored, metav1.CreateOptions{})
	} else {
		stored, err = configMaps.Update(ctx, stored, metav1.UpdateOptions{})
	}
	if err == nil {
		tenancy.version = stored.ResourceVersion
	}
	return err
}

func (m *management) endTenancy(ctx context.Context) error {
	return m.GetClientSet().CoreV1().ConfigMaps(metav1.NamespaceSystem).Delete(ctx, tenancyName, metav1.DeleteOptions{})
}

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
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/aftermath-e2e/aftermath/internal/build/programs"
	"github.com/aftermath-e2e/aftermath/internal/filelock"
	"github.com/aftermath-e2e/aftermath/internal/poll"
)

// reservationRecord says whose controllers run on the cluster. They have fixed ports
// and cluster-wide webhooks, so runs that share a kept cluster take turns. The
// record is a ConfigMap, which goes when the cluster goes.
type reservationRecord struct {
	RunID string
	// Presence is a file on the suite's machine, on which each process that uses
	// the controllers holds a shared lock. The kernel frees it when they die.
	Presence  string
	Serving   bool
	Processes map[programs.Program]process

	// stored has no resource version while there is no record.
	stored corev1.ConfigMap
}

const (
	reservationName = "aftermath-cluster-api"
	reservationKey  = "tenancy"
)

// presences keeps this process's locks, by path, from the garbage collector.
var presences sync.Map

// takeTurn waits until no other live run uses the controllers.
func (m *management) takeTurn(ctx context.Context) (*reservationRecord, error) {
	presence := filepath.Join(m.RunDir, "cluster-api-users.lock")
	if _, held := presences.Load(presence); !held {
		unlock, err := filelock.Share(ctx, presence)
		if err != nil {
			return nil, err
		}
		presences.Store(presence, unlock)
	}

	var reservation *reservationRecord
	err := poll.For(ctx, poll.Interval{Timeout: 24 * time.Hour, Poll: time.Second}, "its turn", func(ctx context.Context) (_ string, err error) {
		if reservation, err = m.readReservation(ctx); err != nil || reservation.RunID == m.RunID {
			return "", err
		}
		if unused, err := filelock.Unused(reservation.Presence); !unused {
			return "run " + reservation.RunID + " uses them", err
		}
		reservation.RunID, reservation.Presence, reservation.Serving = m.RunID, presence, false
		err = m.writeReservation(ctx, reservation)
		// Since it was read, another run has taken the record or its holder has ended it.
		if apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) || apierrors.IsNotFound(err) {
			return poll.Obstacle(err)
		}
		return "", err
	})
	return reservation, err
}

func (m *management) readReservation(ctx context.Context) (*reservationRecord, error) {
	reservation := &reservationRecord{Processes: map[programs.Program]process{}}
	stored := &reservation.stored
	stored.Namespace, stored.Name = metav1.NamespaceSystem, reservationName
	if err := m.api.Get(ctx, client.ObjectKeyFromObject(stored), stored); err != nil {
		return reservation, client.IgnoreNotFound(err)
	}
	return reservation, json.Unmarshal([]byte(stored.Data[reservationKey]), reservation)
}

// writeReservation fails if another run has changed the record since it was read.
func (m *management) writeReservation(ctx context.Context, reservation *reservationRecord) error {
	encoded, err := json.Marshal(reservation)
	if err != nil {
		return err
	}
	reservation.stored.Data = map[string]string{reservationKey: string(encoded)}
	if reservation.stored.ResourceVersion == "" {
		return m.api.Create(ctx, &reservation.stored)
	}
	return m.api.Update(ctx, &reservation.stored)
}

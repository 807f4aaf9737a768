package addon

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/aftermath-e2e/aftermath/e2e/residue"
	"github.com/aftermath-e2e/aftermath/internal/kube"
)

// shortestSecret keeps values such as "1" or "true" from blanking all text.
const shortestSecret = 5

var salt = rand.Text()

// digest lets a secret be compared within this process. It cannot be guessed from the result.
func digest(secret string) string { return fmt.Sprintf("%.12x", sha256.Sum256([]byte(salt+secret))) }

// secrets knows the data of every Secret that a cluster has had, since a command
// or a pod may print it, and another object may hold a copy.
type secrets struct {
	watch *kube.Watch

	mutex  sync.Mutex
	values map[string]bool
}

func (s *secrets) follow(ctx context.Context, api kubernetes.Interface) (err error) {
	all := api.CoreV1().Secrets("")
	s.watch, err = kube.StartWatch(ctx, "Secrets", all.List, all.Watch, func(secret *corev1.Secret, _ bool) { s.learn(secret) })
	return err
}

func (s *secrets) learn(secret *corev1.Secret) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.values == nil {
		s.values = map[string]bool{}
	}
	for _, value := range secret.Data {
		if text := strings.TrimSpace(string(value)); len(text) >= shortestSecret {
			s.values[text], s.values[base64.StdEncoding.EncodeToString(value)] = true, true
		}
	}
}

// remover takes the data of all Secrets so far out of a text.
func (s *secrets) remover(ctx context.Context) (*strings.Replacer, error) {
	if err := s.watch.CatchUp(ctx, time.Minute, ""); err != nil {
		return nil, err
	}
	return s.knownSoFar(), nil
}

// knownSoFar is a remover that asks nothing of the API.
func (s *secrets) knownSoFar() *strings.Replacer {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return longestFirst(s.values, func(string) string { return "[a Secret's data]" })
}

// removeFrom changes the items that quote arguments or errors. The others are names,
// which allow entries must still match if a Secret holds the same word.
func (s *secrets) removeFrom(items []residue.Item) {
	remover := s.knownSoFar()
	for i, item := range items {
		if item.Kind == residue.Process || item.Kind == residue.Outcome {
			items[i].Description = remover.Replace(item.Description)
		}
	}
}

// longestFirst replaces the keys, so that none is spoilt by a shorter one that it begins with.
func longestFirst[V any](keys map[string]V, replacement func(key string) string) *strings.Replacer {
	var pairs []string
	for _, key := range slices.SortedFunc(maps.Keys(keys), func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) }) {
		if key != "" {
			pairs = append(pairs, key, replacement(key))
		}
	}
	return strings.NewReplacer(pairs...)
}

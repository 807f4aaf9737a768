package target

import (
	"context"
	"encoding/json"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/version"
	apiversion "k8s.io/apimachinery/pkg/version"

	"github.com/aftermath-e2e/aftermath/e2e/config"
	"github.com/aftermath-e2e/aftermath/internal/build/programs"
)

var oldest, newest = programs.OldestKubernetes, programs.NewestKubernetes

func majorMinor(v *version.Version) *version.Version { return version.MajorMinor(v.Major(), v.Minor()) }

// Version asks the server for its version, and refuses one that is too old.
func (t *Target) Version(ctx context.Context) (*version.Version, error) {
	ctx, cancel := context.WithTimeout(ctx, t.answer)
	defer cancel()
	body, err := t.client.RESTClient().Get().AbsPath("/version").Do(ctx).Raw()
	if t.Throttled(err) {
		return nil, fmt.Errorf("%s throttles even a request for its version: %w; try again later, or lengthen default/wait-answer", t, err)
	}
	if err != nil {
		return nil, fmt.Errorf("%s does not answer: %w; check existing.kubeconfig and existing.context", t, err)
	}
	var info apiversion.Info
	if err := json.Unmarshal(body, &info); err != nil {
		return nil, fmt.Errorf("%s is no Kubernetes API server: %w", t, err)
	}
	// A vendor's suffix, as in v1.31.0-eks-1, does not make it a pre-release.
	release, err := version.ParseGeneric(info.GitVersion)
	if err != nil {
		return nil, fmt.Errorf("%s gives no version: %w", t, err)
	}
	if release.LessThan(oldest) {
		return nil, fmt.Errorf("%s runs Kubernetes %s; the suite needs %s or later", t, info.GitVersion, oldest)
	}
	return release, nil
}

// Throttled reports whether a check failed because the server is too busy.
func (t *Target) Throttled(err error) bool { return err != nil && t.throttled.Load() }

// Warning is what to tell the user about a server's version, if anything.
func Warning(release *version.Version) string {
	if !majorMinor(release).GreaterThan(newest) {
		return ""
	}
	return fmt.Sprintf("the cluster runs Kubernetes %s, newer than the %s that this suite was tested with.", release, newest)
}

// CheckSelectors refuses a selector that matches no node, which is a typing
// mistake more often than not. It also shows that the credentials work.
func (t *Target) CheckSelectors(ctx context.Context, settings config.Existing) error {
	ctx, cancel := context.WithTimeout(ctx, t.answer)
	defer cancel()
	for _, setting := range []struct{ key, selector string }{
		{"existing.nodeSelector", settings.NodeSelector},
		{"existing.disposableNodes", settings.DisposableNodes},
	} {
		nodes, err := t.client.CoreV1().Nodes().List(ctx, metav1.ListOptions{LabelSelector: setting.selector, Limit: 1})
		if setting.selector == "" && apierrors.IsForbidden(err) {
			continue // An audit of the API does without.
		}
		if err != nil {
			return fmt.Errorf("%s: listing nodes: %w", t, err)
		}
		if setting.selector != "" && len(nodes.Items) == 0 && nodes.Continue == "" {
			return fmt.Errorf("%s %q selects no node of %s; correct it, or label a node", setting.key, setting.selector, t)
		}
	}
	return nil
}

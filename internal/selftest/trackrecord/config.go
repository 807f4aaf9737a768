package trackrecord

import (
	"fmt"
	"os"

	"go.yaml.in/yaml/v3"
)

const (
	kubernetesKey = "kubernetes"
	providerKey   = "provider"
)

// readConfig returns the mapping at the top of an entry's config.
func readConfig(path string) (*yaml.Node, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var document yaml.Node
	if err := yaml.Unmarshal(content, &document); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if len(document.Content) == 0 || document.Content[0].Kind != yaml.MappingNode {
		return nil, fmt.Errorf("%s: it has no keys; start with formatVersion", path)
	}
	root := document.Content[0]
	for i := 0; i < len(root.Content); i += 2 {
		if key := root.Content[i]; key.Value == kubernetesKey || key.Value == providerKey {
			return nil, fmt.Errorf("%s:%d: %s: leave it out; the releases in %s choose the programs", path, key.Line, key.Value, entryFile)
		}
	}
	return root, nil
}

// choosePrograms writes into the config, so that the report's rerun commands have it too.
// Only the embedded provider runs the pinned programs: a kind image brings its own.
func choosePrograms(path, bin string) error {
	root, err := readConfig(path)
	if err != nil {
		return err
	}
	text := func(value string) *yaml.Node { return &yaml.Node{Kind: yaml.ScalarNode, Value: value} }
	root.Content = append(root.Content, text(providerKey), text("embedded"))
	if hasSuppliable(bin) {
		root.Content = append(root.Content, text(kubernetesKey), &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{text("binaries"), text(bin)}})
	}
	content, err := yaml.Marshal(root)
	if err != nil {
		return err
	}
	return os.WriteFile(path, content, 0o644)
}

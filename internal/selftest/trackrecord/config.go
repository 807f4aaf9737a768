package trackrecord

import (
	"fmt"
	"os"

	"go.yaml.in/yaml/v3"
)

const kubernetesKey = "kubernetes"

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
		if key := root.Content[i]; key.Value == kubernetesKey {
			return nil, fmt.Errorf("%s:%d: %s: leave it out; the releases in %s choose the programs", path, key.Line, kubernetesKey, entryFile)
		}
	}
	return root, nil
}

// setBinaries writes kubernetes.binaries into a config, so that the report's rerun commands have it too.
func setBinaries(path, binaries string) error {
	root, err := readConfig(path)
	if err != nil {
		return err
	}
	text := func(value string) *yaml.Node { return &yaml.Node{Kind: yaml.ScalarNode, Value: value} }
	root.Content = append(root.Content, text(kubernetesKey), &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{text("binaries"), text(binaries)}})
	content, err := yaml.Marshal(root)
	if err != nil {
		return err
	}
	return os.WriteFile(path, content, 0o644)
}

package yamltree

import "go.yaml.in/yaml/v3"

// The functions here take nil for a node that is absent.

// Index returns the place of a key in a mapping's content, or -1.
func Index(node *yaml.Node, key string) int {
	if node != nil && node.Kind == yaml.MappingNode {
		for i := 0; i < len(node.Content); i += 2 {
			if node.Content[i].Value == key {
				return i
			}
		}
	}
	return -1
}

// Entry returns the key and the value of a mapping's entry, even if the value is null.
func Entry(node *yaml.Node, name string) (key, value *yaml.Node) {
	i := Index(node, name)
	if i < 0 {
		return nil, nil
	}
	return node.Content[i], node.Content[i+1]
}

// IsNull reports whether a node is absent or null.
func IsNull(node *yaml.Node) bool { return node == nil || node.Tag == "!!null" }

// Get follows keys through mappings. It returns nil where one is absent or null.
func Get(node *yaml.Node, path ...string) *yaml.Node {
	for _, key := range path {
		_, node = Entry(node, key)
		if IsNull(node) {
			return nil
		}
	}
	return node
}

// Text returns the scalar at a path, or "".
func Text(node *yaml.Node, path ...string) string {
	node = Get(node, path...)
	if node == nil {
		return ""
	}
	return node.Value
}

// Items returns the items of the list at a path.
func Items(node *yaml.Node, path ...string) []*yaml.Node {
	node = Get(node, path...)
	if node == nil || node.Kind != yaml.SequenceNode {
		return nil
	}
	return node.Content
}

// Walk calls visit on a node and on all under it.
func Walk(node *yaml.Node, visit func(*yaml.Node)) {
	visit(node)
	for _, part := range node.Content {
		Walk(part, visit)
	}
}

// Clone returns a deep copy.
func Clone(node *yaml.Node) *yaml.Node {
	copied := *node
	copied.Content = nil
	for _, part := range node.Content {
		copied.Content = append(copied.Content, Clone(part))
	}
	return &copied
}

package yamltree

import (
	"slices"

	"go.yaml.in/yaml/v3"
)

const tooDeep = "the file's aliases or nesting expand too far: past the limit of %d levels"

// expand writes out the aliases under a node. Each becomes a copy, so that an
// edit in one place changes no other.
func (r *Reader) expand(node *yaml.Node, depth int) error {
	if depth > maxDepth {
		return pastLimit(node.Line, tooDeep, maxDepth)
	}
	node.Anchor = ""
	for i, part := range node.Content {
		var err error
		if part.Kind == yaml.AliasNode {
			node.Content[i], err = r.copyOf(part, depth+1, part.Line)
		} else {
			err = r.expand(part, depth+1)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// flatten writes out the merge keys under a node that has no aliases.
func flatten(node *yaml.Node) error {
	for _, part := range node.Content {
		if err := flatten(part); err != nil {
			return err
		}
	}
	if node.Kind != yaml.MappingNode {
		return nil
	}
	if err := mergeKeys(node); err != nil {
		return err
	}
	if len(node.Content) > 2*maxKeys {
		return pastLimit(node.Line, "this mapping has more than the limit of %d keys", maxKeys)
	}
	return nil
}

// copyOf copies what the alias on a line stands for. An anchor comes before its aliases and so has been
// expanded, unless it contains one of them; the limit on depth ends that.
func (r *Reader) copyOf(node *yaml.Node, depth, line int) (*yaml.Node, error) {
	copied := *node
	if node.Kind == yaml.AliasNode {
		copied = *node.Alias
		copied.Line = node.Line
	}
	r.aliasedNodes++
	r.aliasedBytes += len(copied.Value) + len(copied.Tag) + len(copied.HeadComment) + len(copied.LineComment) + len(copied.FootComment)
	const cause = "excessive aliasing: the file's aliases and merges expand too far, past the limit of %d "
	switch {
	case depth > maxDepth:
		return nil, pastLimit(line, tooDeep, maxDepth)
	case r.aliasedNodes > maxAliasedNodes:
		return nil, pastLimit(line, cause+"keys and values", maxAliasedNodes)
	case r.aliasedBytes > maxAliasedBytes:
		return nil, pastLimit(line, cause+"MiB", maxAliasedBytes>>20)
	}
	parts := copied.Content
	copied.Anchor, copied.Content = "", nil
	for _, part := range parts {
		part, err := r.copyOf(part, depth+1, line)
		if err != nil {
			return nil, err
		}
		copied.Content = append(copied.Content, part)
	}
	return &copied, nil
}

func isMerge(key *yaml.Node) bool { return key.Tag == "!!merge" }

// mergeKeys replaces << with the entries that it stands for. The mapping's own keys win, then the earlier source's.
func mergeKeys(mapping *yaml.Node) error {
	if !slices.ContainsFunc(mapping.Content, isMerge) {
		return nil
	}
	var entries, sources []*yaml.Node
	taken := map[string]bool{}
	for pair := range slices.Chunk(mapping.Content, 2) {
		switch {
		case !isMerge(pair[0]):
			entries = append(entries, pair...)
			taken[pair[0].Value] = true
		case pair[1].Kind == yaml.SequenceNode:
			sources = append(sources, pair[1].Content...)
		default:
			sources = append(sources, pair[1])
		}
	}
	for _, source := range sources {
		if source.Kind != yaml.MappingNode {
			return &Error{Line: source.Line, Cause: "<< takes a mapping or a list of mappings"}
		}
		for pair := range slices.Chunk(source.Content, 2) {
			if !taken[pair[0].Value] {
				entries = append(entries, pair...)
				taken[pair[0].Value] = true
			}
		}
	}
	mapping.Content = entries
	return nil
}

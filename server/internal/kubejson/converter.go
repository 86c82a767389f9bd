package kubejson

import (
	"fmt"

	"go.yaml.in/yaml/v3"
)

const (
	tagNull   = "!!null"
	tagBool   = "!!bool"
	tagInt    = "!!int"
	tagFloat  = "!!float"
	tagString = "!!str"
	tagBinary = "!!binary"
	tagMerge  = "!!merge"
)

// converter writes YAML nodes as JSON, expanding aliases and merge keys.
type converter struct {
	trail

	out []byte
	// visited counts the input each time an alias leads through it. The size of
	// out is no bound on that: merges and repeated keys may write nothing.
	visited int
	// written holds the JSON of anchored nodes, so that an alias costs one copy.
	written map[placement]span
}

// placement includes the depth, since what fits at one may be too deep at another.
type placement struct {
	node  *yaml.Node
	depth int
}

type span struct{ start, end int }

// follow returns the node that stands at a place, and charges for the visit.
func (c *converter) follow(node *yaml.Node) (*yaml.Node, error) {
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	if c.visited += len(node.Value) + 1; c.visited > MaxBytes {
		return nil, ErrTooLarge
	}
	return node, nil
}

func (c *converter) value(node *yaml.Node) error {
	node, err := c.follow(node)
	if err != nil {
		return err
	}
	here, start := placement{node, len(c.steps)}, len(c.out)
	switch earlier, ok := c.written[here]; {
	case ok:
		c.out = append(c.out, c.out[earlier.start:earlier.end]...)
	case node.Kind == yaml.ScalarNode:
		err = c.scalar(node)
	case here.depth >= MaxDepth:
		err = errTooDeep
	case node.Kind == yaml.SequenceNode:
		err = c.sequence(node)
	default:
		err = c.mapping(node)
	}
	if err != nil {
		return err
	}
	if len(c.out) > MaxBytes {
		return ErrTooLarge
	}
	if node.Anchor != "" {
		c.written[here] = span{start, len(c.out)}
	}
	return nil
}

func (c *converter) scalar(node *yaml.Node) error {
	text, isString, err := resolve(node)
	if isString {
		c.out = AppendString(c.out, text)
	} else {
		c.out = append(c.out, text...)
	}
	return err
}

func (c *converter) sequence(node *yaml.Node) error {
	c.out = append(c.out, '[')
	for i, item := range node.Content {
		c.out = separate(c.out)
		c.enterItem(i)
		if err := c.value(item); err != nil {
			return err
		}
		c.leave()
	}
	c.out = append(c.out, ']')
	return nil
}

func (c *converter) mapping(node *yaml.Node) error {
	set := memberSet{index: map[string]int{}}
	if err := c.collect(&set, node, 0); err != nil {
		return err
	}
	c.out = append(c.out, '{')
	for _, m := range set.members {
		c.out = append(AppendString(separate(c.out), m.name), ':')
		c.enterMember([]byte(m.name))
		if err := c.value(m.value); err != nil {
			return err
		}
		c.leave()
	}
	c.out = append(c.out, '}')
	return nil
}

// memberSet is what a mapping holds after merging, in the order written.
type memberSet struct {
	members []member
	index   map[string]int
}

type member struct {
	name  string
	value *yaml.Node
}

// collect adds a mapping's own members and then those that it merges. A name
// that an earlier mapping gave stays as it is.
func (c *converter) collect(set *memberSet, mapping *yaml.Node, depth int) error {
	if depth > MaxDepth {
		return errTooDeep
	}
	inherited := len(set.members)
	var merged []*yaml.Node
	for i := 0; i < len(mapping.Content); i += 2 {
		key, value := mapping.Content[i], mapping.Content[i+1]
		if key.Tag == tagMerge {
			merged = append(merged, value)
			continue
		}
		name, err := c.name(key)
		if err != nil {
			return err
		}
		if at, taken := set.index[name]; !taken {
			set.index[name] = len(set.members)
			set.members = append(set.members, member{name, value})
		} else if at >= inherited {
			set.members[at].value = value
			c.enterMember([]byte(name))
			c.duplicate()
			c.leave()
		}
	}
	return c.merge(set, merged, depth+1)
}

func (c *converter) merge(set *memberSet, sources []*yaml.Node, depth int) error {
	for _, source := range sources {
		source, err := c.follow(source)
		switch {
		case err != nil:
		case source.Kind == yaml.MappingNode:
			err = c.collect(set, source, depth)
		case source.Kind == yaml.ScalarNode:
			err = invalidAt(source, "<< takes a mapping or a list of mappings")
		case depth > MaxDepth:
			err = errTooDeep
		default:
			err = c.merge(set, source.Content, depth+1)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *converter) name(key *yaml.Node) (string, error) {
	key, err := c.follow(key)
	if err != nil {
		return "", err
	}
	if key.Kind != yaml.ScalarNode || key.Tag == tagNull {
		return "", invalidAt(key, "a key must be a string, a number or a boolean")
	}
	name, _, err := resolve(key)
	return name, err
}

// booleans are those of YAML 1.1, which kubectl reads. The parser knows only true and false.
var booleans = map[string]string{
	"y": "true", "Y": "true", "yes": "true", "Yes": "true", "YES": "true",
	"on": "true", "On": "true", "ON": "true", "true": "true", "True": "true", "TRUE": "true",
	"n": "false", "N": "false", "no": "false", "No": "false", "NO": "false",
	"off": "false", "Off": "false", "OFF": "false", "false": "false", "False": "false", "FALSE": "false",
}

// resolve returns the string that a scalar stands for, or else its JSON.
func resolve(node *yaml.Node) (text string, isString bool, err error) {
	if boolean, ok := booleans[node.Value]; ok && (node.Style == 0 || node.Tag == tagBool) {
		return boolean, false, nil
	}
	switch node.Tag {
	case tagNull, tagBool, tagInt, tagFloat, tagBinary:
	default:
		return node.Value, true, nil
	}

	var value any
	if node.Decode(&value) != nil {
		return "", false, invalidAt(node, "the value does not fit its tag")
	}
	switch value := value.(type) {
	case nil:
		return "null", false, nil
	case string:
		return value, true, nil
	case float64:
		if !finite(value) {
			return "", false, invalidAt(node, "JSON has no infinity or NaN")
		}
		return string(appendFloat(nil, value, 64)), false, nil
	default:
		return fmt.Sprint(value), false, nil
	}
}

func invalidAt(node *yaml.Node, problem string) error {
	return fmt.Errorf("invalid YAML: line %d: %s", node.Line, problem)
}

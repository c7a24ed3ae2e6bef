package manifest

import (
	"encoding/json"
	"errors"
	"math"
	"strings"
	"time"
)

// converter turns a parser's output into decoded JSON, with whole numbers as
// int64. It stops at the limits before an alias can multiply anything.
type converter struct{ size, count int }

func (c *converter) convert(value any, depth int) (any, error) {
	c.size++
	if text, ok := value.(string); ok {
		c.size += len(text)
	}
	if c.size > MaxDocument {
		return nil, errors.New(tooLarge)
	}
	switch value := value.(type) {
	case map[any]any:
		return convertMap(c, value, depth)
	case map[string]any:
		return convertMap(c, value, depth)
	case []any:
		if err := c.enter(len(value), depth); err != nil {
			return nil, err
		}
		list := make([]any, len(value))
		for i, item := range value {
			var err error
			if list[i], err = c.convert(item, depth+1); err != nil {
				return nil, err
			}
		}
		return list, nil
	}
	return convertScalar(value)
}

// enter accounts for a map or list with so many values.
func (c *converter) enter(values, depth int) error {
	if depth > MaxDepth {
		return errors.New(tooDeep)
	}
	if c.count += values; c.count > MaxValues {
		return errors.New(tooMany)
	}
	return nil
}

func convertMap[K comparable](c *converter, from map[K]any, depth int) (any, error) {
	if err := c.enter(len(from), depth); err != nil {
		return nil, err
	}
	to := make(map[string]any, len(from))
	for key, value := range from {
		name, err := c.convert(key, depth)
		if err != nil {
			return nil, err
		}
		if _, taken := to[Text(name)]; taken || name == nil {
			return nil, errors.New("this document has a key that is null, or two that read as the same text: put them in quotes")
		}
		if to[Text(name)], err = c.convert(value, depth+1); err != nil {
			return nil, err
		}
	}
	return to, nil
}

func convertScalar(value any) (any, error) {
	switch value := value.(type) {
	case string:
		return strings.ToValidUTF8(value, "\ufffd"), nil // !!binary may hold any bytes
	case int:
		return int64(value), nil
	case uint64:
		return float64(value), nil
	case time.Time:
		return value.Format(time.RFC3339Nano), nil
	case json.Number:
		if n, err := value.Int64(); err == nil {
			return n, nil
		}
		f, _ := value.Float64() // out of range gives an infinity, refused below
		return convertScalar(f)
	case float64:
		if math.IsNaN(value) || math.IsInf(value, 0) {
			return nil, errors.New("this document has a number that JSON cannot hold (.inf, .nan): put it in quotes")
		}
		if value == math.Trunc(value) && math.Abs(value) < math.MaxInt64 {
			return int64(value), nil
		}
	}
	return value, nil
}

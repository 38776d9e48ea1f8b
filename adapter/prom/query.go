package prom

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/url"
	"regexp"
	"strconv"
	"time"

	"github.com/prometheus/common/model"
)

const maxReply = 32 << 20

// Point is a value at a time.
type Point struct {
	Time  time.Time
	Value float64
}

// Sample is one row of an instant query's result.
type Sample struct {
	Labels map[string]string `json:"metric"`
	Point  Point             `json:"value"`
}

// Result is an instant query's result. A scalar is one sample with no labels.
type Result struct {
	Samples []Sample
	Scalar  bool
}

// UnmarshalJSON reads [1700000000.5,"0.25"].
func (p *Point) UnmarshalJSON(data []byte) error {
	stamp, value, _ := bytes.Cut(data, []byte(","))
	seconds, timeErr := strconv.ParseFloat(string(bytes.Trim(stamp, "[ \t\r\n")), 64)
	number, valueErr := strconv.ParseFloat(string(bytes.Trim(value, "]\" \t\r\n")), 64)
	*p = Point{time.UnixMilli(int64(seconds*1000 + 0.5)), number}
	return errors.Join(timeErr, valueErr)
}

// envelope is what every reply has beside its data.
type envelope struct {
	Status    string   `json:"status"`
	ErrorType string   `json:"errorType"`
	Error     string   `json:"error"`
	Warnings  []string `json:"warnings"`
	IsPartial bool     `json:"isPartial"`
}

// engineNote matches the query engine's remarks on a query, its count of those past the tenth, and
// either as Thanos passes it on from another querier. Any other warning is a store that did not answer.
var engineNote = regexp.MustCompile(
	`^(?:remote query warning \([^)]*\): )*(?:PromQL (?:warning|info)|\d+ more (?:warning|info) annotations omitted$)`)

func (e *envelope) check(allowPartial bool) error {
	switch {
	case e.Status == "error":
		return &Error{Reason: ServerError, Detail: e.Error}
	case e.Status != "success":
		return errors.New(`the reply has no "status": "success"`)
	case allowPartial:
		return nil
	case e.IsPartial:
		return &Error{Reason: Partial}
	}
	for _, warning := range e.Warnings {
		if !engineNote.MatchString(warning) {
			return &Error{Reason: Partial, Detail: warning}
		}
	}
	return nil
}

// fetch makes a request and passes the reply's data to use.
func fetch[Data any](ctx context.Context, c *Client, endpoint string, params url.Values, use func(Data) error) error {
	return c.call(ctx, endpoint, params, func(body io.Reader) error {
		limit := maxReply
		if endpoint != "query_range" {
			limit = cmp.Or(c.options.MaxReply, maxReply)
		}
		text, err := io.ReadAll(io.LimitReader(body, int64(limit)+1))
		if err != nil {
			return err
		}
		if len(text) > limit {
			return &Error{Reason: ReplyTooLarge, limit: limit}
		}
		var reply struct {
			envelope
			Data Data `json:"data"`
		}
		if err := json.Unmarshal(text, &reply); err != nil {
			return err
		}
		if err := reply.check(c.options.AllowPartialResponse); err != nil {
			return err
		}
		return use(reply.Data)
	})
}

type instantData struct {
	ResultType string          `json:"resultType"`
	Result     json.RawMessage `json:"result"`
}

// Query runs an instant query.
func (c *Client) Query(ctx context.Context, query string, at time.Time) (result Result, err error) {
	ctx, cancel := context.WithTimeout(ctx, c.options.Timeout)
	defer cancel()
	err = fetch(ctx, c, "query", url.Values{"query": {query}, "time": {timestamp(at)}}, func(data *instantData) error {
		switch {
		case data == nil:
		case data.ResultType == "scalar":
			result = Result{Samples: make([]Sample, 1), Scalar: true}
			return json.Unmarshal(data.Result, &result.Samples[0].Point)
		case data.ResultType != "vector":
			return &Error{Reason: BadReply, hint: fmt.Sprintf("it is a %.20q, and a rule needs an instant vector", data.ResultType)}
		default:
			if err := json.Unmarshal(data.Result, &result.Samples); err != nil {
				return err
			}
		}
		for _, sample := range result.Samples {
			if sample.Point.Time.IsZero() {
				return &Error{Reason: BadReply, hint: "a row holds no number; a native histogram needs histogram_quantile or the like"}
			}
		}
		return nil
	})
	return result, err
}

func timestamp(t time.Time) string { return model.TimeFromUnixNano(t.UnixNano()).String() }

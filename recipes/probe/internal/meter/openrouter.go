package meter

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net/http"
	"net/url"
	"time"

	"stormtop/recipes/probe/internal/chat"
	"stormtop/recipes/probe/internal/record"
)

const (
	// A generation's record appears some seconds after it ends.
	recordPatience = 90 * time.Second
	recordInterval = time.Second

	englishTokensPerByte = 0.25
)

// OpenRouter counts by the generation record on which the route bills. The
// record's "cancelled" flag is not reliable, so only its token counts are read.
type OpenRouter struct {
	client *chat.Client

	// Complete answers show how many tokens a byte of this model's text is.
	tokens, bytes int
}

type generation struct {
	Completion *float64 `json:"native_tokens_completion"` // reasoning included
	Reasoning  float64  `json:"native_tokens_reasoning"`
}

// NewOpenRouter returns a meter that asks the API behind client.
func NewOpenRouter(client *chat.Client) *OpenRouter { return &OpenRouter{client: client} }

// Begin does nothing, as each generation has its own record.
func (o *OpenRouter) Begin(context.Context) error { return nil }

// Engine is not known.
func (o *OpenRouter) Engine() string { return "" }

// Mark does nothing, as the record holds only totals.
func (o *OpenRouter) Mark() {}

// End looks up the record of the one attempt.
func (o *OpenRouter) End(ctx context.Context, attempts []record.Attempt) (string, error) {
	a := &attempts[0]
	if a.ID == "" {
		return "the answer had no generation id", nil
	}
	g, err := o.lookUp(ctx, a.ID)
	if err != nil {
		return "", fmt.Errorf("cannot get the generation record: %w", err)
	}
	if g.Completion == nil {
		return "the generation record has no native_tokens_completion", nil
	}
	total, reasoning := int(*g.Completion), int(g.Reasoning)
	if a.Won() && a.Visible.Bytes > 0 && total > reasoning {
		o.tokens, o.bytes = o.tokens+total-reasoning, o.bytes+a.Visible.Bytes
	}
	a.Work = record.Work{Requests: 1}
	reached := func(at record.Seconds, tokens int) {
		if at != 0 {
			a.Work.Tokens = append(a.Work.Tokens, record.Point{At: at, Total: min(tokens, total)})
		}
	}
	if a.FirstVisible == 0 {
		reached(a.Abandoned, o.tokensIn(a.Reasoning))
	} else {
		reached(a.FirstVisible, reasoning+1)
		reached(a.Abandoned, reasoning+o.tokensIn(a.Visible))
	}
	reached(record.Now(), total)
	return "", nil
}

// tokensIn estimates the tokens in delivered text, as its bytes times the
// tokens per byte of complete answers. A hosted chunk often holds several.
func (o *OpenRouter) tokensIn(text record.Text) int {
	perByte := englishTokensPerByte
	if o.bytes > 0 {
		perByte = float64(o.tokens) / float64(o.bytes)
	}
	return int(math.Round(float64(text.Bytes) * perByte))
}

func (o *OpenRouter) lookUp(ctx context.Context, id string) (generation, error) {
	for began := time.Now(); ; {
		if err := Sleep(ctx, recordInterval); err != nil {
			return generation{}, err
		}
		var answer struct{ Data generation }
		err := o.client.Get(ctx, "generation", url.Values{"id": {id}}, &answer)
		if !mayPass(err) || time.Since(began) > recordPatience {
			return answer.Data, err
		}
	}
}

func mayPass(err error) bool {
	status, ok := errors.AsType[*chat.StatusError](err)
	return ok && (status.Code == http.StatusNotFound || status.Code == http.StatusTooManyRequests || status.Code >= http.StatusInternalServerError)
}

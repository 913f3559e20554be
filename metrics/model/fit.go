// Package model is the second stage. It learns each engine's time from its books:
//
//	step time = a + b x sequences + c x prefill tokens + d x context
//
// Capacity, slowdown and the limits follow from that.
package model

import (
	"math"

	"stormtop/internal/stats"
	"stormtop/internal/tuning"
)

// Work is what an engine did, in the model's four terms. Context is in shares
// of the KV cache, so that it needs no size in tokens.
type Work [terms]float64

const (
	steps = iota
	decoded
	prefilled
	context
	terms
)

// A fit prices work in seconds, by Bayesian least squares with no negative
// price. Steady traffic moves the four terms together, so the prior splits the
// time among them: the price of the same mix is then sharp, and that of another
// mix is wide rather than wild. It assumes that steps stay linear beyond the
// batches seen.
type fit struct {
	weight  float64
	seconds float64 // the weighted sums of the samples
	work    Work
	xx      [terms]Work // and of their products
	xy      Work
	yy      float64

	price Work
	cov   [terms]Work // of the prices
	noise float64     // relative, of one sample
}

func (f *fit) trained() bool { return f.weight >= 1 }

// add takes in a sample, of which weight makes one independent one, and fades the rest by keep.
func (f *fit) add(w Work, seconds, weight, keep float64) {
	f.weight, f.seconds, f.yy = f.weight*keep+weight, f.seconds*keep+weight*seconds, f.yy*keep+weight*seconds*seconds
	for i := range w {
		f.work[i], f.xy[i] = f.work[i]*keep+weight*w[i], f.xy[i]*keep+weight*w[i]*seconds
		for j := range w {
			f.xx[i][j] = f.xx[i][j]*keep + weight*w[i]*w[j]
		}
	}
}

// solve finds the prices. fastest is an upper bound on the fixed part of a step, and may be unknown.
// Samples count as no sharper than leastNoise, however well they fit.
func (f *fit) solve(fastest, leastNoise float64) {
	// Solve for each term's share of a mean sample, which keeps the numbers near 1.
	// A term that was never seen gets a unit so small that its price is unbounded.
	var unit, prior, spread, b Work
	mean := f.seconds / f.weight
	for i := range unit {
		unit[i] = max(f.work[i], 1e-6*f.work[steps]) / f.weight
	}
	fixed := stats.Least(tuning.FixedShare, fastest*unit[steps]/mean)
	for i := range prior {
		prior[i], spread[i] = (1-fixed)/(terms-1), tuning.PriorSpread
	}
	prior[steps], spread[steps] = fixed, tuning.PriorSpread*fixed/tuning.FixedShare

	precision := 1 / max(f.noise*f.noise, leastNoise*leastNoise)
	var a [terms]Work
	for i := range a {
		for j := range a {
			a[i][j] = precision * f.xx[i][j] / (unit[i] * unit[j])
		}
		a[i][i] += 1 / (spread[i] * spread[i])
		b[i] = precision*f.xy[i]/(unit[i]*mean) + prior[i]/(spread[i]*spread[i])
	}
	shares, cov := nonNegativeSolution(a, b)

	residual := f.yy
	for i := range shares {
		f.price[i] = shares[i] * mean / unit[i]
		for j := range shares {
			f.cov[i][j] = cov[i][j] * mean * mean / (unit[i] * unit[j])
		}
	}
	for i := range f.price {
		residual += f.price[i] * (f.xx[i].dot(f.price) - 2*f.xy[i])
	}
	f.noise = math.Sqrt(max(0, residual)/f.weight) / mean
}

// cost is the seconds that some work takes.
func (f *fit) cost(w Work) stats.Estimate {
	if !f.trained() {
		return stats.Absent()
	}
	variance := 0.0
	for i := range w {
		variance += w[i] * f.cov[i].dot(w)
	}
	seconds := w.dot(f.price)
	err := tuning.Z * math.Sqrt(variance)
	return stats.Estimate{Value: seconds, Low: seconds * stats.Or(seconds/(seconds+err), 0), High: seconds + err}
}

func (w Work) dot(o Work) (sum float64) {
	for i := range w {
		sum += w[i] * o[i]
	}
	return sum
}

// nonNegativeSolution solves a x = b, pinning each negative unknown at zero in
// turn, and gives the inverse of a, which must be positive definite.
func nonNegativeSolution(a [terms]Work, b Work) (x Work, inverse [terms]Work) {
	// Gauss-Jordan elimination in place.
	for k := range a {
		pivot := a[k][k]
		a[k][k] = 1
		for j := range a {
			a[k][j] /= pivot
		}
		for i := range a {
			if factor := a[i][k]; i != k {
				a[i][k] = 0
				for j := range a {
					a[i][j] -= factor * a[k][j]
				}
			}
		}
	}
	for i := range x {
		x[i] = a[i].dot(b)
	}
	// Pinning an unknown is conditioning a normal distribution on it.
	for cov, pinned := a, 0; pinned < terms; pinned++ {
		k := 0
		for i := range x {
			if x[i] < x[k] {
				k = i
			}
		}
		if !(x[k] < 0) {
			break
		}
		along, by := cov[k], x[k]
		for i := range x {
			x[i] -= along[i] / along[k] * by
			for j := range x {
				cov[i][j] -= along[i] / along[k] * along[j]
			}
		}
		x[k] = 0
	}
	return x, a
}

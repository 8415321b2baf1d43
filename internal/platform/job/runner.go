package job

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"time"

	"orderd/internal/platform/db"
)

const (
	pollInterval   = 200 * time.Millisecond
	laneWorkersMax = 64
)

// Queue is one kind of work.
type Queue struct {
	Name  string
	Lanes []string // These are the lanes that this instance can serve.
	// CurrentLanes stands in for Lanes where they come and go. The jobs of a lane that is gone wait
	// for its return, and are not a backlog.
	CurrentLanes func() []string
	// Work finishes the job by returning nil. After an error it is run again, with back-off.
	// It may also be run twice at once, if an instance freezes past its lease.
	Work func(context.Context, Job) error
	// Measure is set if more waits than the jobs of the current lanes.
	Measure func(context.Context) (Backlog, error)
}

func (q Queue) served() []string {
	if q.CurrentLanes != nil {
		return q.CurrentLanes()
	}
	return q.Lanes
}

// Runner claims and runs the jobs of its queues.
type Runner struct {
	DB        *db.DB
	Log       *slog.Logger
	RetryBase time.Duration
	Queues    []Queue
}

// lane is the workers of one queue for one gateway or receiver.
type lane struct {
	*Runner
	queue  Queue
	name   string
	wakeup Wakeup

	mu      sync.Mutex
	running map[int64]bool // This holds the ids of jobs.
	backlog bool           // Jobs that are due were left for want of workers.
}

// Run works until ctx ends, and returns when every job has been handed back.
func (r *Runner) Run(ctx context.Context) {
	var workers sync.WaitGroup
	defer workers.Wait()

	var wakeups sync.Map // This maps the db.Subject of each lane that has started to its Wakeup.
	wake := func(_ context.Context, lane db.Subject) {
		if wakeup, started := wakeups.Load(lane); started {
			wakeup.(Wakeup).Send()
		}
	}
	r.DB.Listen(topicDue, wake)

	startNewLanes := func() {
		for _, queue := range r.Queues {
			for _, name := range queue.served() {
				if _, started := wakeups.Load(db.Subject{queue.Name, name}); started {
					continue
				}
				l := &lane{Runner: r, queue: queue, name: name, wakeup: NewWakeup(), running: map[int64]bool{}}
				wakeups.Store(db.Subject{queue.Name, name}, l.wakeup)
				start := func(round context.Context) error { return l.startDue(round, ctx, &workers) }
				task := Task{Name: queue.Name, Every: time.Hour, Wakeup: l.wakeup, Do: start}
				workers.Go(func() { task.Run(ctx, r.Log) })
			}
		}
	}

	// Polling finds what no signal tells of: delayed jobs, and those of other instances.
	poll := func(ctx context.Context) error {
		startNewLanes()
		var due []Job
		err := r.DB.Read(ctx).Select("queue, lane").Group("queue, lane").Having("MIN(due_at) <= ?", r.DB.Now()).Find(&due).Error
		for _, j := range due {
			wake(ctx, db.Subject{j.Queue, j.Lane})
		}
		return err
	}
	Task{Name: "find due jobs", Every: pollInterval, Do: poll}.Run(ctx, r.Log)
}

// startDue claims jobs within one round. They outlive it, and run until ctx ends.
func (l *lane) startDue(round, ctx context.Context, workers *sync.WaitGroup) error {
	if !slices.Contains(l.queue.served(), l.name) {
		return nil
	}
	var due []int64
	err := l.DB.Read(round).Model(&Job{}).
		Where("queue = ? AND lane = ? AND due_at <= ?", l.queue.Name, l.name, l.DB.Now()).
		Order("due_at").Limit(2*laneWorkersMax).Pluck("id", &due).Error
	if err != nil {
		return err
	}
	wanted := l.fitting(due)
	if len(wanted) == 0 {
		return nil
	}
	jobs, err := l.claim(round, wanted)
	if err != nil {
		return err
	}

	l.mu.Lock()
	defer l.mu.Unlock()
	for _, j := range jobs {
		l.running[j.ID] = true
		workers.Go(func() {
			dueAgain := l.run(ctx, l.queue, j)
			l.leave(j, dueAgain)
		})
	}
	return nil
}

// fitting returns as many of the due jobs as the lane has free workers for.
func (l *lane) fitting(due []int64) []int64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.backlog = len(due)+len(l.running) > laneWorkersMax
	var wanted []int64
	for _, id := range due {
		if !l.running[id] && len(l.running)+len(wanted) < laneWorkersMax {
			wanted = append(wanted, id)
		}
	}
	return wanted
}

func (l *lane) leave(j Job, dueAgain bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.running, j.ID)
	if l.backlog || dueAgain {
		l.wakeup.Send()
	}
}

package job

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"orderd/internal/db"
)

const (
	pollInterval   = 200 * time.Millisecond
	laneWorkersMax = 64
)

// Queue is one kind of work.
type Queue struct {
	Name  string
	Lanes []string // those that this instance can serve
	// Retires is set where the jobs of a lane that is no longer served are not a backlog.
	Retires bool
	// Work finishes the job by returning nil. After an error it is run again, with back-off.
	// It may also be run twice at once, if an instance freezes past its lease.
	Work func(context.Context, Job) error
}

// Runner claims and runs the jobs of its queues.
type Runner struct {
	DB        *db.DB
	Log       *slog.Logger
	RetryBase time.Duration
	Queues    []Queue
}

type lane struct {
	*Runner
	queue Queue
	name  string
	bell  Bell

	mu      sync.Mutex
	running map[string]bool
	more    bool // due jobs were left for want of workers
}

// Run works until ctx ends, and returns when every job has been handed back.
func (r *Runner) Run(ctx context.Context) {
	var workers sync.WaitGroup
	defer workers.Wait()
	bells := map[db.Key]Bell{}
	for _, queue := range r.Queues {
		for _, name := range queue.Lanes {
			l := &lane{Runner: r, queue: queue, name: name, bell: NewBell(), running: map[string]bool{}}
			bells[db.Key{queue.Name, name}] = l.bell
			workers.Go(func() {
				Task{Name: queue.Name, Every: time.Hour, Bell: l.bell, Do: func(round context.Context) error {
					return l.startDue(round, ctx, &workers)
				}}.Run(ctx, r.Log)
			})
		}
	}
	r.DB.Listen(topicDue, func(_ context.Context, lane db.Key) { bells[lane].Ring() })
	Task{Name: "find due jobs", Every: pollInterval, Do: func(ctx context.Context) error {
		var due []Job
		err := r.DB.Read(ctx).Select("queue, lane").Group("queue, lane").Having("MIN(due_at) <= ?", r.DB.Now()).Find(&due).Error
		for _, j := range due {
			bells[db.Key{j.Queue, j.Lane}].Ring()
		}
		return err
	}}.Run(ctx, r.Log)
}

// startDue looks for jobs within one round. They outlive it, and run until ctx ends.
func (l *lane) startDue(round, ctx context.Context, workers *sync.WaitGroup) error {
	var subjects []string
	err := l.DB.Read(round).Model(&Job{}).Where("queue = ? AND lane = ? AND due_at <= ?", l.queue.Name, l.name, l.DB.Now()).
		Order("due_at").Limit(2*laneWorkersMax).Pluck("subject", &subjects).Error
	l.mu.Lock()
	defer l.mu.Unlock()
	l.more = len(subjects)+len(l.running) > laneWorkersMax
	for _, subject := range subjects {
		if !l.running[subject] && len(l.running) < laneWorkersMax {
			l.running[subject] = true
			workers.Go(func() { l.leave(subject, l.run(ctx, l.queue, subject)) })
		}
	}
	return err
}

func (l *lane) leave(subject string, dueAgain bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.running, subject)
	if l.more || dueAgain {
		l.bell.Ring()
	}
}

// SPDX-License-Identifier: MIT

import com.lmax.disruptor.BatchEventProcessor;
import com.lmax.disruptor.BusySpinWaitStrategy;
import com.lmax.disruptor.EventHandler;
import com.lmax.disruptor.RingBuffer;
import com.lmax.disruptor.YieldingWaitStrategy;
import com.lmax.disruptor.dsl.ProducerType;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.concurrent.Phaser;

/** Lmax BATCH COUNT spin|yield CPU CPU...: the work of native.c, on the LMAX Disruptor. */
public final class Lmax {
    static final int CAPACITY = 4096;
    static final int WARM_UPS = 4;

    static final class Message {
        long a, b, c, d, e, f, g, h;

        void fill(long n) {
            a = n; b = n + 1; c = n + 2; d = n + 3;
            e = n + 4; f = n + 5; g = n + 6; h = n + 7;
        }
    }

    static final class Adder implements EventHandler<Message> {
        BatchEventProcessor<Message> processor;
        long last, sum;

        @Override
        public void onEvent(Message m, long sequence, boolean endOfBatch) {
            sum += m.a + m.b + m.c + m.d + m.e + m.f + m.g + m.h;
            if (sequence == last)
                processor.halt();
        }
    }

    /** Java has no call for a thread's affinity. */
    static void takePlace(String cpu, Phaser startLine) {
        try {
            Path self = Files.readSymbolicLink(Path.of("/proc/thread-self")).getFileName();

            if (new ProcessBuilder("taskset", "-pc", cpu, self.toString()).start().waitFor() != 0)
                throw new IOException("taskset failed");
        } catch (IOException | InterruptedException e) {
            System.err.println("CPU " + cpu + ": " + e.getMessage());
            System.exit(1);
        }
        startLine.arriveAndAwaitAdvance();
    }

    static void sendSingly(RingBuffer<Message> ring, long each) {
        for (long n = 0; n < each; n++) {
            long sequence = ring.next();
            ring.get(sequence).fill(n);
            ring.publish(sequence);
        }
    }

    static void sendBatches(RingBuffer<Message> ring, long each, int batch) {
        for (long n = 0; n < each; n += batch) {
            long high = ring.next(batch), low = high - batch + 1;
            for (int i = 0; i < batch; i++)
                ring.get(low + i).fill(n + i);
            ring.publish(low, high);
        }
    }

    static double run(String[] cpus, int batch, long count, boolean yields) {
        Phaser startLine = new Phaser(cpus.length);
        int senders = cpus.length - 1;
        long each = count / senders / batch * batch;
        RingBuffer<Message> ring = RingBuffer.create(
            senders > 1 ? ProducerType.MULTI : ProducerType.SINGLE, Message::new, CAPACITY,
            yields ? new YieldingWaitStrategy() : new BusySpinWaitStrategy());
        Adder adder = new Adder();

        adder.last = senders * each - 1;
        adder.processor = new BatchEventProcessor<>(ring, ring.newBarrier(), adder);
        ring.addGatingSequences(adder.processor.getSequence());

        for (String cpu : Arrays.copyOfRange(cpus, 1, cpus.length))
            new Thread(() -> {
                takePlace(cpu, startLine);
                if (batch == 1)
                    sendSingly(ring, each);
                else
                    sendBatches(ring, each, batch);
            }).start();
        takePlace(cpus[0], startLine);
        long start = System.nanoTime();
        adder.processor.run();
        if (adder.sum != senders * 8 * (each * (each + 6) / 2))
            throw new AssertionError("a message was lost or changed");
        return senders * each * 1e9 / (System.nanoTime() - start);
    }

    public static void main(String[] args) {
        int batch = Integer.parseInt(args[0]);
        long count = Long.parseLong(args[1]);
        boolean yields = args[2].equals("yield");
        String[] cpus = Arrays.copyOfRange(args, 3, args.length);

        for (int i = 0; i < WARM_UPS; i++)
            run(cpus, batch, count / 2, yields);
        System.out.println(Math.round(run(cpus, batch, count, yields)));
    }
}

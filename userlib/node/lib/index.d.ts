// SPDX-License-Identifier: MIT
/// <reference types="node" />

export type Kind =
  | 'oneshot' | 'spsc' | 'mpsc' | 'spmc' | 'mpmc'
  | 'broadcast-overflow' | 'broadcast-backpressure' | 'broadcast-unbounded'
  | 'watch' | 'disruptor-single' | 'disruptor-multi';

/** A string is sent as UTF-8. Other bytes must not change until their send has settled. */
export type Data = string | ArrayBufferView | ArrayBufferLike;

/** A sender or a memfd, which stays open in the caller */
export type Attachment = number | { readonly fd: number };

export interface Config {
  readonly kind: Kind;
  readonly capacity: number | 'rendezvous' | 'unbounded';
  /** The largest message, in bytes */
  readonly maxSize: number;
  /** The most that queued messages may occupy */
  readonly maxBytes: number;
  /** Every message has exactly `maxSize` bytes. */
  readonly fixedSize: boolean;
  /** A broadcast or a watch has one sender at a time. */
  readonly singleSender: boolean;
  /** Each line that is written is one message. */
  readonly lines: boolean;
  /** A send to a full queue evicts the oldest message. */
  readonly dropOldest: boolean;
  /** A message returns to the queue unless it is acknowledged. */
  readonly ack: boolean;
  /** Messages carry their sender's pid, uid and gid. */
  readonly credentials: boolean;
  /** Messages carry descriptors, which `call()` needs. */
  readonly attachments: boolean;
  /** Messages carry the time of their send. */
  readonly timestamps: boolean;
}

export interface ChannelOptions extends Partial<Omit<Config, 'kind'>> {
  /** A watch's first value */
  initial?: Data;
}

/** A node's permissions: by default 0o600, for the effective user and group */
export interface Access { mode?: number, uid?: number, gid?: number }

export interface WaitOptions { signal?: AbortSignal | undefined }
export interface AttachOptions { fds?: readonly Attachment[] }
export interface SendOptions extends WaitOptions, AttachOptions {}
export interface CallOptions extends SendOptions {
  /** By default the channel's `maxSize` */
  maxReplySize?: number;
}
export interface BatchOptions extends WaitOptions {
  /** 1 to 1024; by default 64 */
  limit?: number;
}
export interface ForceOptions { drop?: 'oldest' | 'newest' }
export interface SenderOptions {
  /** `false` drops the right to shut down, resize, subscribe and force a send. */
  control?: boolean;
}
export interface SubscribeOptions { fromOldest?: boolean }
export interface UnlinkOptions { force?: boolean }
export interface Limits { capacity?: number, maxBytes?: number }
export interface LockOptions extends Access {
  /** Without one it is anonymous. */
  name?: string;
}
export interface RwLockOptions extends LockOptions { maxReaders?: number }
export interface CountOptions { count?: number }
export interface PermitOptions extends WaitOptions, CountOptions {}

/** The fields of `struct mea_stat`, which `mea_channel.h` explains */
export interface Stat {
  config: Config;
  named: boolean;
  shutdown: boolean;
  sendersGone: boolean;
  receiversGone: boolean;
  control: boolean;
  id: number;
  overhead: number;
  depth: number;
  inFlight: number;
  bytes: number;
  memory: number;
  senders: number;
  receivers: number;
  /** Calls that are blocked in the kernel. An event loop's are not. */
  waitingSenders: number;
  waitingReceivers: number;
  sent: number;
  received: number;
  dropped: number;
  lagged: number;
  redelivered: number;
  handedBack: number;
  claimed: number;
  abandoned: number;
  claimantPid: number;
  slowestPid: number;
  backlog: number;
  lastLag: number;
  totalLag: number;
  cgroupId: number;
  oldestAgeNs: number;
}

/** From `struct mea_object_stat`, which `mea_object.h` explains */
export interface LockStat {
  named: boolean;
  /** Whether the next hold will be told so */
  abandoned: boolean;
  exclusive: boolean;
  control: boolean;
  id: number;
  members: number;
  holders: number;
  waiters: number;
  permits: number;
  available: number;
  held: number;
  shortfall: number;
  acquired: number;
  waited: number;
  timesAbandoned: number;
}

/** From `struct mea_info`: the module's limits, and how much of them is used */
export interface Info {
  abiVersion: number;
  exempt: boolean;
  maxSize: number;
  maxSlot: number;
  maxCapacity: number;
  userBytes: number;
  usedBytes: number;
  userNames: number;
  usedNames: number;
  userFds: number;
  usedFds: number;
  totalBytes: number;
  totalUsed: number;
}

/** What a forced send evicted: how many, and the first of them */
export interface Eviction { count: number, data: Buffer, seq: number }

interface Contents {
  readonly data: Buffer;
  readonly seq: number;
  /** How many messages of a `broadcast-overflow` this receiver missed just before this one */
  readonly lag: number;
  /** 1, plus the times that it has returned to an `ack` queue */
  readonly deliveries: number;
  /** How many of those returns were by `nack()`. In the others its receiver ended. */
  readonly handedBack: number;
  readonly credentials: { pid: number, uid: number, gid: number } | undefined;
  /** With `timestamps`, when it was sent, in nanoseconds since 1970 */
  readonly timeNs: bigint | undefined;
  /** Whether it has been received from an `ack` queue and not yet settled */
  readonly inFlight: boolean;
}

/** A message that is still in its channel */
export interface MessageCopy extends Contents {
  readonly fdCount: number;
  /** The process that has it in flight, or 0 */
  readonly holderPid: number;
}

export interface Message extends Contents {
  /** Its attachments, which are yours to close. One that could not be received is -errno. */
  readonly fds: number[];
  /** Removes it from an `ack` queue for good. */
  ack(): void;
  /** Hands it back to the front of an `ack` queue. */
  nack(): void;
  /** Acknowledges it and answers an `ask` from another language. Returns whether one waited. */
  answer(data: Data): boolean;
}

/** A message from `call()`. Reply to it or close it; settling it also closes it. */
export interface Request extends Message, Disposable {
  /** Never waits. Returns `false` if the caller has gone, or has had another worker's reply. */
  reply(data: Data, options?: AttachOptions): boolean;
  /** Without a reply, the caller gets `ECONNRESET`. */
  close(): void;
}

interface Resource extends Disposable {
  /** For `stdio` in `child_process.spawn()`. Close the object, not this number. */
  readonly fd: number;
  readonly closed: boolean;
  /** Lets a pending wait keep the process alive, as it does at first. */
  ref(): this;
  /** Lets the process exit while a wait is pending. */
  unref(): this;
  hasRef(): boolean;
  /** As `close()`, but leaves the descriptor open and returns it, for `fromFd()`. */
  detach(): number;
  /** Pending calls reject with `EBADF`. Closing again does nothing. */
  close(): void;
}

interface ChannelFile extends Resource {
  /** As it was when this object was made; `stat().config` follows `resize()`. */
  readonly config: Config;
  stat(): Stat;
}

interface Endpoint extends ChannelFile {
  /** Whether a child can use it as a byte stream. On for a new sender with `lines`. */
  stream: boolean;
  /** Resolves once an endpoint of the other side has come or gone since it last did. */
  peersChanged(options?: WaitOptions): Promise<Stat>;
}

export interface Sender extends Endpoint {
  /** Waits for room, and resolves to the message's sequence number. */
  send(data: Data, options?: SendOptions): Promise<number>;
  /** Returns `false` if it would have to wait. */
  trySend(data: Data, options?: AttachOptions): boolean;
  /** Sends them all, in order. An error's `sent` is how many went before it. */
  sendBatch(messages: readonly Data[], options?: WaitOptions): Promise<void>;
  /** With `lines`: sends each line of these bytes. An error's `sent` counts bytes. */
  write(data: Data, options?: WaitOptions): Promise<void>;
  /** Never waits: on a full queue it evicts, by default the oldest. */
  forceSend(data: Data, options?: ForceOptions): Eviction | undefined;
  /** With `attachments`: sends a request, and resolves to its reply. */
  call(data: Data, options?: CallOptions): Promise<Message>;
  clone(options?: SenderOptions): Sender;
  subscribe(options?: SubscribeOptions): Receiver;
  resize(limits: Limits): void;
  /** No more sends by anyone. Receivers drain the channel and then see its end. */
  shutdown(): void;
}

export interface Receiver extends Endpoint {
  /** Whether a job returns when its process ends, though others share the receiver */
  perProcess: boolean;
  /** Resolves to `null` at the end of the channel. */
  recv(options?: WaitOptions): Promise<Message | null>;
  /** Returns `undefined` if it would have to wait, and `null` at the end. */
  tryRecv(): Message | null | undefined;
  /** Waits only for the first message. */
  recvBatch(options?: BatchOptions): Promise<Message[] | null>;
  recvRequest(options?: WaitOptions): Promise<Request | null>;
  /** The next message, or a watch's current value, which stays where it is */
  peek(options?: WaitOptions): Promise<MessageCopy | null>;
  /** Leaving the loop hands back the current message if it is still in flight. */
  messages(options?: WaitOptions): AsyncIterableIterator<Message>;
  requests(options?: WaitOptions): AsyncIterableIterator<Request>;
  [Symbol.asyncIterator](): AsyncIterableIterator<Message>;
  /** Copies what a queue or a `broadcast-overflow` holds, from that sequence number on. */
  browse(from?: number): Generator<MessageCopy, void>;
  /** Goes on at this message of a `broadcast-overflow`. Those that are gone are lag. */
  seek(seq: number): void;
  /** The same, for the newest `count` messages */
  seekLast(count: number): void;
  clone(): Receiver;
  subscribe(options?: SubscribeOptions): Receiver;
  /** A disruptor's new receiver, which gets a message once this one and the others have. */
  follow(...others: Receiver[]): Receiver;
  /** Announces `close()`, and returns how many messages that would lose. */
  leave(): number;
}

/** A named channel, without being either end */
export interface Handle extends ChannelFile {
  sender(options?: SenderOptions): Sender;
  receiver(): Receiver;
  browse(from?: number): Generator<MessageCopy, void>;
  resize(limits: Limits): void;
  shutdown(): void;
  /** Resolves once the channel is shut down and has delivered everything. */
  drained(options?: WaitOptions): Promise<void>;
}

export interface Hold extends Disposable {
  /** A holder died or gave up, so what the lock guards may be half changed. */
  readonly abandoned: boolean;
  readonly released: boolean;
  /** For an exclusive hold, this declares the data sound. Releasing again does nothing. */
  release(): void;
}

export interface ExclusiveHold extends Hold {
  /**
   * Gives the lock up as a death would, so that the next holder is told. After `release()` or
   * the lock's `close()` it does nothing, and after `downgrade()` it releases the read lock.
   */
  abandon(): void;
}

export interface WriteHold extends ExclusiveHold {
  /** Turns this into a hold for reading, with no gap. */
  downgrade(): void;
}

/** Closing or detaching it abandons the holds that were taken through it. */
interface Lock extends Resource {
  stat(): LockStat;
}

export interface Mutex extends Lock {
  lock(options?: WaitOptions): Promise<ExclusiveHold>;
  tryLock(): ExclusiveHold | undefined;
}

export interface RwLock extends Lock {
  read(options?: WaitOptions): Promise<Hold>;
  tryRead(): Hold | undefined;
  write(options?: WaitOptions): Promise<WriteHold>;
  tryWrite(): WriteHold | undefined;
}

export interface Semaphore extends Lock {
  acquire(options?: PermitOptions): Promise<Hold>;
  tryAcquire(options?: CountOptions): Hold | undefined;
  /** Takes permits for good, with no hold. */
  consume(options?: PermitOptions): Promise<void>;
  add(count: number): void;
  /** What is not free becomes a shortfall, which releases repay first. */
  remove(count: number): void;
  /** Returns how many it removed. */
  removeFree(count: number): number;
  setPermits(count: number): void;
}

/** A class for `instanceof`, which has no public constructor */
interface Class<T> extends Function {
  readonly prototype: T;
  /** Checks an inherited or detached descriptor, and takes it over. */
  fromFd(fd: number): T;
}

interface LockClass<T> extends Class<T> {
  open(name: string): T;
}

export const Sender: Class<Sender>;
export const Receiver: Class<Receiver>;
export const Handle: Class<Handle>;
export const Mutex: LockClass<Mutex> & { create(options?: LockOptions): Mutex };
export const RwLock: LockClass<RwLock> & { create(options?: RwLockOptions): RwLock };
export const Semaphore:
  LockClass<Semaphore> & { create(count: number, options?: LockOptions): Semaphore };

/** Creates an anonymous channel. */
export function channel(kind: Kind, options?: ChannelOptions): [Sender, Receiver];
/** Creates a named channel. Here and below, a name with a `/` is a path. */
export function create(name: string, kind: Kind, options?: ChannelOptions & Access): Handle;
export function openSender(name: string): Sender;
export function openReceiver(name: string): Receiver;
export function openHandle(name: string): Handle;
/** A handle for which read permission is enough. It has no control right. */
export function openViewer(name: string): Handle;
/** Removes a name. Without `force` it refuses to lose messages, or to split an open lock. */
export function unlink(name: string, options?: UnlinkOptions): void;
/** Looks at a channel without joining it. */
export function stat(name: string): Stat;
/** The path of a name's node */
export function pathOf(name: string): string;
export function info(): Info;
export const version: string;

// Without this, the interfaces that are not marked would be exported too.
export {};

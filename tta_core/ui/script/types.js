// The page's state, and what goes into and comes out of the reducer. All of it is plain data.

/**
 * @import { Payload } from "../../player/script/scene.js"
 * @import { Choices, Place, Tab, View } from "../../player/script/view.js"
 */

/**
 * @typedef {{id: string, name: string}} Named A file or a photo, by the id that the server knows it by.
 *
 * @typedef {object} Form What the controls hold.
 * @property {Record<string, string>} settings
 * @property {string | null} classes Null for ImageNet.
 * @property {Named | null} coop
 * @property {Named[]} extras
 * @property {string[]} methods The costly ones asked for on the Compare tab.
 *
 * @typedef {Form & {source: Named, chosen: string[]}} Question `chosen` names what the visitor set themselves.
 */

/**
 * @typedef {object} Work What a question still needs of the model, on one tab.
 * @property {string} embeddings
 * @property {string[]} needs Equal names mean the same piece of work.
 * @property {string} own_classes
 *
 * @typedef {object} About A drawn result.
 * @property {string} views Changes with the crops.
 * @property {string} layout Changes with the map.
 * @property {boolean} umap
 * @property {number | null} arrived How many views it has, while more are on their way.
 * @property {boolean} is_empty Whether the tab's own method has yet to start.
 * @property {string[]} finished
 * @property {Tab[]} complete
 * @property {Record<Tab, string>} results A name for each tab's whole result, made or not.
 * @property {string} classes
 * @property {string} made_with
 * @property {Record<string, number>} downloads
 * @property {Paths} [paths] On the map's tab.
 *
 * @typedef {object} Paths
 * @property {Record<string, {value: string, options: [string, string][]}>} menus For the lead, and the one against it.
 * @property {string[]} settings Those that move what is drawn.
 *
 * @typedef {Payload & {scene: {work: Work, about?: About}}} SceneReply
 * @typedef {{question: Question, about: About, tabs: Tab[]}} Result On screen, for these tabs.
 */

/**
 * @typedef {{stage: string, done?: number, total?: number}} Progress
 * @typedef {{number: number, results: number, progress?: Progress, look?: boolean, done?: boolean, error?: string}} JobReport
 * @typedef {{photo: string, crops: {box: number[], flip: boolean}[], classes: {name: string, share: number, score: string}[]}} Look
 * @typedef {{id: string, question: Question, tab: Tab, work: Work, isRemake: boolean, report?: JobReport, look?: Look}} Job
 */

/**
 * @typedef {{source: string, tab: Tab, before: Record<string, string>, isIdle: boolean}} Edit `isIdle` until it changes anything.
 * @typedef {{text: string, edited: boolean}} Draft The class list as typed.
 * @typedef {{place: Place, autoplay: boolean}} Arrival Where to be, once the question that is asked is drawn.
 * @typedef {{question: Question, icon: string, place: Place, draft: Draft}} OwnPhoto
 * @typedef {"source" | "prompt" | "extra" | "classes"} UploadKind
 * @typedef {{id: string, kind: UploadKind, files: Named[], errors: string[], target: string}} Upload `target` is its photo.
 * @typedef {{question: Question, view: View, draft: Draft}} Visit What Back returns to.
 * @typedef {{question: Question, view: View, changed: boolean, fallbacks: Question[] | null}} Fetch
 *
 * @typedef {object} Saved What outlasts a reload.
 * @property {Question} asked
 * @property {View} view
 * @property {Arrival | null} arrival
 * @property {Draft} draft
 * @property {OwnPhoto[]} own
 * @property {Upload[]} uploading
 * @property {string | null} awaited The upload to switch to, unless something else has been chosen since.
 * @property {Record<string, Partial<Record<Tab, Question>>>} settled For each source and tab, the last with a whole result.
 * @property {Edit[]} edits
 * @property {Question[]} kept For comparison.
 * @property {string[]} made The whole results that there have been, whether or not the server still has them.
 * @property {string[]} declined Work that was cancelled or failed, and waits for Run.
 * @property {Job | null} job
 *
 * @typedef {object} Passing
 * @property {Result | null} shown
 * @property {Fetch | null} fetching There is one at a time.
 * @property {boolean} queued Whether another must follow it.
 * @property {boolean} changed Whether the visitor has changed the form since the last was sent.
 * @property {Work | null} work
 * @property {string | null} refusal Why the server will not take the question.
 * @property {boolean} dragging
 * @property {number} attempts Jobs that have ended without completing the question.
 * @property {{secret: string, count: number}} ids
 * @property {string | null} error
 * @property {{text: string} | null} news
 * @property {boolean} online
 *
 * @typedef {Saved & Passing} State
 */

/**
 * @typedef {{icon?: string, form?: Form, view?: Partial<View> | null, text?: string, error?: string}} Opened
 * @typedef {(
 *   | {type: "start"}
 *   | {type: "change", changes: Partial<Form>, dragging?: boolean}
 *   | {type: "edit", settings: Record<string, string>, continues?: boolean, dragging?: boolean}
 *   | {type: "undoEdit" | "release" | "run" | "undo" | "cancel" | "refresh" | "forget" | "dismiss" | "keep"}
 *   | {type: "unkeep", question: Question}
 *   | {type: "runMethod", method: string}
 *   | {type: "type", text: string}
 *   | {type: "look", changes: Partial<View>}
 *   | {type: "open", question: Question, view?: Partial<View>, autoplay?: boolean}
 *   | {type: "openOwn", id: string}
 *   | {type: "return", visit: Visit}
 *   | {type: "upload", upload: Omit<Upload, "target">}
 *   | {type: "uploaded", id: string, replies: Opened[]}
 *   | {type: "scene", reply: SceneReply | {error: string}}
 *   | {type: "report", id: string, report: JobReport}
 *   | {type: "firstLook", id: string, look: Look}
 *   | {type: "note", notes: Partial<Pick<Passing, "error" | "news" | "online">>}
 * )} PageEvent
 *
 * @typedef {(
 *   | {type: "fetchScene", question: Question, view: View, job: string | null}
 *   | {type: "draw", payload: Payload, keep: boolean, sameViews: boolean, glides: boolean}
 *   | {type: "followJob", job: Job}
 *   | {type: "cancelJob" | "fetchLook", id: string}
 *   | {type: "send", upload: Upload}
 *   | {type: "remember", visit: Visit}
 *   | {type: "play" | "pause" | "refreshSoon" | "forget"}
 * )} Effect
 *
 * @typedef {{state: State, effects: Effect[]}} Step
 * @typedef {(event: PageEvent) => void} Dispatch
 */

/**
 * @typedef {object} Config As config.py makes it.
 * @property {Form} defaults
 * @property {Record<string, string>} labels
 * @property {Record<string, string>} costly
 * @property {Choices} choices
 * @property {Record<string, Record<string, string>>} presets
 * @property {Record<string, {title: string, caption: string, credit: string, form: Form}>} examples
 * @property {Record<string, string>} no_edits
 * @property {{scenes: Record<string, Record<string, number[][]>>, reach: number[], counts: number[]}} plane
 * @property {Record<string, string>} about
 * @property {string[]} models
 * @property {boolean} has_results
 * @property {number} max_callouts
 * @property {number} max_together
 * @property {Record<string, {bytes: number, refusal: string}>} limits
 */

export {};

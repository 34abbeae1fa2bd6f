// A link that reopens an example at the same settings and step. It holds only what differs from the example's own.

TTA.link = {
  open(page) {
    const query = new URLSearchParams(location.search);
    const { player, config } = page;
    const given = (names) => Object.fromEntries(names.filter((name) => query.has(name)).map((name) => [name, query.get(name)]));
    const count = (name) => (/^\d+$/.test(query.get(name)) ? Number(query.get(name)) : undefined);
    const example = Object.keys(config.examples).find((name) => name === query.get("example")) ?? Object.keys(config.examples)[0];
    const classes = query.get("classes") === "imagenet" ? null : (query.get("classes") ?? undefined);
    for (const { dataset, value } of player.switches) if (query.get(dataset.set) === value) player.state[dataset.set] = value;
    player.arrange();
    const settings = given(Object.keys(config.defaults.settings));
    page.openExample(example, { settings, classes, step: count("step"), view: count("view") });
  },

  async copy({ shown: { example }, player, config, form, status }) {
    if (!example) return status.news("A link can reopen only an example. To keep your own photo's run, use Export.");
    const [now, original] = [form.read(), config.examples[example].form];
    if (now.coop || now.extras.length) return status.news("A link cannot hold your files. Use Export.");
    const query = new URLSearchParams({ example, step: player.playback.step });
    for (const [name, value] of Object.entries(now.settings)) if (value !== original.settings[name]) query.set(name, value);
    if (now.classes !== original.classes) query.set("classes", now.classes ?? "imagenet");
    for (const { dataset: { set: key } } of player.switches) if (player.state[key] !== player.defaults[key]) query.set(key, player.state[key]);
    if (player.pinned !== null) query.set("view", player.pinned);
    if (String(query).length > 6000) return status.news("This class list is too long for a link. Use Export.");
    history.replaceState(null, "", `?${query}`);
    try {
      await navigator.clipboard.writeText(location.href);
      status.news("The link is copied.");
    } catch {
      status.news("The link is in the address bar.");
    }
  },
};

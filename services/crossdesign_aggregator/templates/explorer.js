(() => {
  const root = document.getElementById("explorer");
  const data = JSON.parse(root.querySelector("script").textContent);
  const [subset, field, criterion] = root.querySelectorAll("select");
  const fill = (select, names) => {
    names.forEach((name, at) => select.add(new Option(name, at)));
    select.disabled = names.length < 2;
  };
  fill(subset, data.subsets.map(([name]) => name));
  fill(field, data.fields.map(([name]) => name));
  fill(criterion, data.criteria);
  let entered = new Set(data.fields[0][1]);

  // A stored rank of 0 means that the method has no value in that setting.
  function totals() {
    const rows = data.methods.map((name, at) => ({ name, at, settings: 0, rank: 0, standing: 0, first: 0 }));
    for (const setting of data.subsets[subset.value][1]) {
      const ranks = data.ranks[criterion.value][setting];
      const present = [...entered].filter((at) => ranks[at]);
      for (const at of present) {
        const ahead = present.filter((other) => ranks[other] < ranks[at]).length;
        const level = present.filter((other) => ranks[other] === ranks[at]).length;
        const rank = ahead + (level + 1) / 2;
        rows[at].settings += 1;
        rows[at].rank += rank;
        rows[at].standing += present.length > 1 ? (present.length - rank) / (present.length - 1) : 1;
        rows[at].first += ahead ? 0 : 1;
      }
    }
    const merit = (row) => (row.settings ? row.standing / row.settings : -1);
    return rows.sort((a, b) => merit(b) - merit(a));
  }

  function draw(focused) {
    const body = root.querySelector("tbody");
    body.replaceChildren();
    for (const row of totals()) {
      if (entered.has(row.at) && !row.settings) continue;
      const line = body.insertRow();
      const [name, rank, standing, first] = [0, 1, 2, 3].map(() => line.insertCell());
      const box = Object.assign(document.createElement("input"), { type: "checkbox", checked: entered.has(row.at) });
      box.onchange = () => {
        entered[box.checked ? "add" : "delete"](row.at);
        draw(row.at);
      };
      name.appendChild(document.createElement("label")).append(box, " ", row.name);
      if (row.at === focused) box.focus();
      if (!row.settings) continue;
      rank.className = first.className = "n";
      rank.textContent = (row.rank / row.settings).toFixed(2);
      first.textContent = `${row.first} of ${row.settings}`;
      const bar = standing.appendChild(Object.assign(document.createElement("div"), { className: "bar" }));
      bar.style.width = `${2 + (98 * row.standing) / row.settings}%`;
      bar.style.background = data.colours[row.at];
    }
  }

  subset.onchange = criterion.onchange = () => draw();
  field.onchange = () => {
    entered = new Set(data.fields[field.value][1]);
    draw();
  };
  root.hidden = false;
  draw();
})();

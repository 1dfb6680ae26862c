# Serves one R function to crossdesign, with base R alone. A line on standard input says that the file "request" is
# ready, and a marked line on standard output that "reply" is. The encoding is that of wire.py.
local({
  folder <- commandArgs(TRUE)[1]
  options(warn = 1)
  whole <- function(con, n = 1L) readBin(con, "integer", n, endian = "little")

  take <- function(con) switch(whole(con) + 1L,
    NULL,
    take_array(con),
    { codes <- take(con); levels <- take(con); factor(levels[codes + 1L], levels) },
    lapply(seq_len(whole(con)), function(at) take(con)),
    { whole(con); keys <- take(con); structure(lapply(keys, function(key) take(con)), names = keys) }
  )

  take_array <- function(con) {
    kind <- whole(con)
    shape <- whole(con, whole(con))
    if (kind == 3L) {
      size <- whole(con)
      x <- readBin(readBin(con, "raw", size), "character", prod(shape))
      Encoding(x) <- "UTF-8"
    } else {
      x <- readBin(con, "double", prod(shape), endian = "little")
      if (kind == 2L) x <- x != 0
      if (kind == 1L && all(abs(x) <= .Machine$integer.max)) x <- as.integer(x)
    }
    labels <- lapply(shape, function(axis) take(con))
    if (length(shape) == 1L) names(x) <- labels[[1]]
    if (length(shape) > 1L) { dim(x) <- shape; dimnames(x) <- labels }
    x
  }

  put <- function(con, x) {
    tag <- function(...) writeBin(as.integer(c(...)), con, endian = "little")
    if (inherits(x, c("DataFrame", "TopTags"))) x <- as.data.frame(x)
    if (is.null(x)) {
      tag(0)
    } else if (is.function(x)) {
      predictor <<- x
      tag(6)
    } else if (is.data.frame(x)) {
      tag(5)
      put(con, lapply(x, unname))
      rows <- attr(x, "row.names")
      put(con, if (is.character(rows)) rows else rows - 1L)
    } else if (is.list(x)) {
      tag(if (is.null(names(x))) 3 else 4, length(x))
      if (!is.null(names(x))) put(con, names(x))
      for (item in x) put(con, item)
    } else if (is.factor(x) && is.null(names(x)) && !anyNA(x)) {
      tag(2)
      put(con, as.integer(x) - 1L)
      put(con, levels(x))
    } else if (is.atomic(x)) {
      shape <- if (is.null(dim(x))) length(x) else dim(x)
      text <- is.character(x) || is.factor(x)
      tag(1, if (text) 3 else if (is.logical(x)) 2 else if (is.integer(x)) 1 else 0, length(shape), shape)
      if (text) {
        bytes <- writeBin(enc2utf8(as.character(x)), raw(), useBytes = TRUE)
        tag(length(bytes))
        writeBin(bytes, con)
      } else writeBin(as.double(x), con, endian = "little")
      for (axis in seq_along(shape)) put(con, if (length(shape) == 1L) names(x) else dimnames(x)[[axis]])
    } else stop("it returned a ", class(x)[1], ", not a vector, a list or a data frame", call. = FALSE)
  }

  # The file's code and packages are its cache key. Loading shows some; the rest stand in the text.
  files <- packages <- character()
  loaded <- FALSE
  note <- function(file) {
    if (!is.character(file) || !file.exists(file) || (file <- normalizePath(file)) %in% files) return()
    if (loaded) stop("it sources ", file, ", whose changes would go unseen. Name it in a line '#| files: [...]'", call. = FALSE)
    files <<- c(files, file)
    if (!grepl("[.][Rr]$", file)) return()
    tokens <- tryCatch(utils::getParseData(parse(file, keep.source = TRUE)), error = function(e) NULL)
    words <- tokens$text[tokens$terminal]
    asking <- which(words %in% c("library", "require", "requireNamespace", "loadNamespace"))
    packages <<- c(packages, tokens$text[tokens$token == "SYMBOL_PACKAGE"], gsub("[\"']", "", words[asking + 2L]))
    for (text in grep("[.]([Rr]|c|cpp)$", gsub("^.|.$", "", tokens$text[tokens$token == "STR_CONST"]), value = TRUE)) {
      note(text)
      note(file.path(dirname(file), text))
    }
  }
  tools <- attach(NULL, name = "crossdesign")
  tools$source <- function(file, local = FALSE, ...) {
    if (!missing(file)) note(file)
    base::source(file, local = if (isTRUE(local)) parent.frame() else local, ...)
  }
  tools$sys.source <- function(file, ...) { note(file); base::sys.source(file, ...) }
  tools$not_applicable <- function(...) stop(errorCondition(paste0(...), class = "not_applicable"))

  chosen <- predictor <- NULL
  load <- function(request) {
    setwd(dirname(request$file))
    for (file in c(request$file, request$files)) note(file)
    code <- parse(request$file, keep.source = FALSE, encoding = "UTF-8")
    set.seed(0)
    for (line in code) eval(line, globalenv())
    loaded <<- TRUE
    assigns <- function(line) is.call(line) && deparse(line[[1]])[1] %in% c("<-", "=") && is.name(line[[2]])
    own <- unique(vapply(Filter(assigns, as.list(code)), function(line) as.character(line[[2]]), ""))
    own <- own[vapply(own, function(name) is.function(get0(name, globalenv())), NA)]
    name <- if (request$name %in% own) request$name else if (!request$exactly && length(own) == 1L) own
    if (is.null(name)) return(list(functions = own))
    chosen <<- name
    formal <- as.list(formals(get(name, globalenv())))
    formal[["..."]] <- NULL
    required <- vapply(formal, function(default) is.name(default) && !nzchar(default), NA)
    constant <- function(default) {
      value <- if (all(all.names(default) %in% c("-", "T", "F"))) eval(default, baseenv())
      if (length(value) == 1L && !is.na(value) && !is.infinite(value)) value
    }
    used <- sort(unique(c(packages, loadedNamespaces())))
    versions <- vapply(used, function(one) tryCatch(format(utils::packageVersion(one)), error = function(e) ""), "")
    added <- !versions %in% c("", format(getRversion()))
    list(
      name = name, required = as.character(names(formal)[required]), defaults = lapply(formal[!required], constant),
      files = files, libraries = as.list(c(R = format(getRversion()), versions[added]))
    )
  }

  answer <- function(request) {
    if (request$do == "load") return(load(request))
    RNGkind("default", "default", "default")
    set.seed(request$seed)
    if (request$do == "predict") return(predictor(request$new))
    # Called by name, so that a message about the call does not spell out the data.
    given <- list2env(request$arguments, parent = globalenv())
    eval(as.call(c(function_named(chosen), sapply(names(given), as.name))), given)
  }
  function_named <- function(name) call("get", name, quote(globalenv()))

  trace_back <- function(error) if (loaded && !inherits(error, "not_applicable")) {
    calls <- vapply(sys.calls(), function(call) substr(deparse(call, nlines = 1L), 1L, 100L), "")
    start <- max(0L, grep("^get\\(.*globalenv|^predictor\\(", calls))
    message("In ", paste(c(chosen, utils::head(calls[-seq_len(start)], -2L)), collapse = "\n  in "))
  }
  reply <- function(value) {
    force(value)
    con <- file(file.path(folder, "reply"), "wb")
    on.exit(close(con))
    put(con, value)
  }

  bell <- file("stdin", "r")
  while (length(mark <- readLines(bell, 1L))) {
    con <- file(file.path(folder, "request"), "rb")
    request <- take(con)
    close(con)
    tryCatch(
      reply(list(value = withCallingHandlers(answer(request), error = trace_back))),
      not_applicable = function(reason) reply(list(not_applicable = conditionMessage(reason))),
      error = function(error) reply(list(error = conditionMessage(error)))
    )
    while (sink.number()) sink()
    cat(mark, "\n", sep = "")
    flush(stdout())
  }
}, envir = new.env(parent = baseenv()))
